// Uploads, downloads, progress, the way back to the workspace, and which regime is isolated.
(() => {
  const uploading = new Set();

  function showProgress({ words, share }) {
    const bar = document.getElementById("progress");
    const [text, meter] = bar.children;
    bar.hidden = !words;
    text.textContent = words;
    share === null ? meter.removeAttribute("value") : (meter.value = share);
  }

  function uploadOne(file) {
    return new Promise((resolve, reject) => {
      const request = new XMLHttpRequest();
      uploading.add(request);
      request.upload.onprogress = ({ loaded, total }) => showProgress({ words: `Uploading ${file.name}`, share: loaded / total });
      request.onload = () => (request.status === 200 ? resolve(request.responseText) : reject("error"));
      request.onerror = () => reject("error");
      request.onabort = () => reject(null);
      request.onloadend = () => uploading.delete(request);
      request.open("POST", `upload/${sessionStorage.workspace}?name=${encodeURIComponent(file.name)}`);
      request.send(file);
    });
  }

  async function upload(files, input) {
    const most = Number(document.getElementById("workbench").dataset.mostBytes);
    if (files.some((file) => file.size > most)) return send("upload_failed", "size");
    try {
      const keys = [];
      for (const file of files) keys.push(await uploadOne(file));
      send(input, keys);
    } catch (why) {
      if (why) send("upload_failed", why);
    } finally {
      showProgress({ words: "", share: null });
    }
  }

  document.addEventListener("change", ({ target }) => {
    if (!target.dataset.upload || !target.files.length) return;
    upload([...target.files], target.dataset.upload);
    target.value = ""; // or the same file could not be chosen again
  });
  document.addEventListener("click", ({ target }) => target.dataset?.send === "cancel" && uploading.forEach((each) => each.abort()));
  document.addEventListener("dragover", (event) => event.preventDefault());
  document.addEventListener("drop", (event) => {
    const files = [...event.dataTransfer.files];
    if (!files.length) return;
    event.preventDefault();
    upload(files, files.length === 1 && files[0].name.endsWith(".regimes") ? "apply_model" : "upload");
  });

  // The key stays with this tab, so that a reload finds its work again.
  $(document).on("shiny:sessioninitialized", () => send("resume", sessionStorage.workspace ?? ""));
  Shiny.addCustomMessageHandler("workspace", ({ key }) => (sessionStorage.workspace = key));
  const showLost = (_) => (document.getElementById("lost").hidden = false);
  Shiny.addCustomMessageHandler("lost", showLost);
  Shiny.addCustomMessageHandler("progress", showProgress);
  Shiny.addCustomMessageHandler("fill", Forms.fill);
  Shiny.addCustomMessageHandler("isolate", ({ regime }) => Figures.isolate(regime));
  Shiny.addCustomMessageHandler("download", ({ url }) => {
    Object.assign(document.createElement("a"), { href: url, download: "" }).click();
  });

  Figures.onIsolate = (regime) => send("isolated", regime);
  // Sources are not regimes, though both are isolated by number.
  $(document).on("shown.bs.tab", "#tab", () => Figures.isolate(null));
  $(document).on("shiny:disconnected", showLost);
  $(() => {
    // These classes could be :has() rules, but the browser would test those at every change of every figure.
    const mark = (id, element, name, on) => {
      const output = document.getElementById(id);
      new MutationObserver(() => element(output).classList.toggle(name, on(output))).observe(output, { childList: true });
    };
    mark("history", (output) => output.closest("#workbench"), "nothing-open", (output) => !output.children.length);
    for (const id of ["segment_head", "find_head", "drift_head"]) {
      mark(id, (output) => output.closest("section"), "waiting-for-result", (output) => !output.querySelector("h2"));
    }
    const cards = new MutationObserver(Figures.markCards);
    for (const id of ["find_cards", "drift_cards"]) cards.observe(document.getElementById(id), { childList: true });
  });
})();
