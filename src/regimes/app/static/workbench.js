// Uploads, downloads, progress, and which regime is isolated.
(() => {
  let uploading = null;

  function showProgress({ words, share }) {
    const bar = document.getElementById("progress");
    const [text, meter] = bar.children;
    bar.hidden = !words;
    text.textContent = words;
    share === null ? meter.removeAttribute("value") : (meter.value = share);
  }

  function upload(file, input) {
    if (file.size > Number(document.getElementById("workbench").dataset.mostBytes)) return send("upload_failed", "size");
    uploading?.abort();
    const request = (uploading = new XMLHttpRequest());
    request.upload.onprogress = ({ loaded, total }) => showProgress({ words: "Uploading", share: loaded / total });
    request.onerror = () => send("upload_failed", "error");
    request.onload = () => (request.status === 200 ? send(input, request.responseText) : request.onerror());
    request.onloadend = () => showProgress({ words: "", share: null });
    request.open("POST", `upload/${Shiny.shinyapp.config.sessionId}?name=${encodeURIComponent(file.name)}`);
    request.send(file);
  }

  document.addEventListener("change", ({ target }) => {
    if (!target.dataset.upload || !target.files.length) return;
    upload(target.files[0], target.dataset.upload);
    target.value = ""; // or the same file could not be chosen again
  });
  document.addEventListener("click", ({ target }) => target.dataset?.send === "cancel" && uploading?.abort());
  document.addEventListener("dragover", (event) => event.preventDefault());
  document.addEventListener("drop", (event) => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    upload(event.dataTransfer.files[0], "upload");
  });

  // A session ends with its page. Past opening a file and its first run, there is something to lose.
  addEventListener("beforeunload", (event) => {
    const worked = document.querySelectorAll("#history option").length > 2 || named;
    if (worked && Shiny.shinyapp.isConnected()) event.preventDefault();
  });
  let named = false;
  document.addEventListener("submit", ({ target }) => (named ||= target.dataset.submit === "rename"));

  Shiny.addCustomMessageHandler("progress", showProgress);
  Shiny.addCustomMessageHandler("fill", Forms.fill);
  Shiny.addCustomMessageHandler("isolate", ({ regime }) => Figures.isolate(regime));
  Shiny.addCustomMessageHandler("download", ({ url }) => {
    Object.assign(document.createElement("a"), { href: url, download: "" }).click();
  });

  Figures.onIsolate = (regime) => Shiny.setInputValue("isolated", regime);
  // Sources are not regimes, though both are isolated by number.
  $(document).on("shown.bs.tab", "#tab", () => Figures.isolate(null));
  $(document).on("shiny:connected", () => Figures.onIsolate(null));
  $(document).on("shiny:disconnected", () => (document.getElementById("lost").hidden = false));
  $(() => {
    const cards = new MutationObserver(Figures.markCards);
    for (const id of ["find_cards", "drift_cards"]) cards.observe(document.getElementById(id), { childList: true });
  });
})();
