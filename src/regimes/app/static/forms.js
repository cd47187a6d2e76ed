// The widgets of widgets.py: forms that are sent whole, and controls that send one value.
const send = (name, value) => Shiny.setInputValue(name, value, { priority: "event" });

const Forms = (() => {
  function entries(form) {
    const fields = {};
    for (const [name, value] of new FormData(form)) (fields[name] ??= []).push(value);
    return fields;
  }

  // A disabled fieldset is hidden by the style sheet, and left out of the entries by the browser.
  function showRelevant(form) {
    for (const part of form.querySelectorAll("[data-when]")) {
      part.disabled = !part.dataset.values.split(" ").includes(form.elements[part.dataset.when].value);
    }
  }

  class FormBinding extends Shiny.InputBinding {
    find = (scope) => $(scope).find("form[data-submit]");
    initialize = showRelevant;
    getValue = (form) => ("live" in form.dataset ? entries(form) : null);
    getRatePolicy = () => ({ policy: "debounce", delay: 300 });
    subscribe = (form, changed) =>
      form.addEventListener("input", ({ target }) => {
        showRelevant(form);
        changed(target.type === "text" || target.type === "checkbox");
      });
  }
  Shiny.inputBindings.register(new FormBinding(), "regimes.form");

  const changed = (form) => form.dispatchEvent(new Event("input"));

  document.addEventListener("submit", (event) => {
    event.preventDefault();
    send(event.target.dataset.submit, entries(event.target));
  });

  document.addEventListener("input", ({ target }) => {
    if (target.dataset.send) send(target.dataset.send, target.value);
    if (target.type !== "search") return;
    for (const tick of target.closest(".picker").querySelectorAll(".tick")) {
      tick.hidden = !tick.textContent.toLowerCase().includes(target.value.toLowerCase());
    }
  });

  document.addEventListener("click", async (event) => {
    const { target } = event;
    if (target.tagName !== "BUTTON") return;
    if (event.detail > 1 && target.dataset.send !== "go_to") return event.preventDefault(); // a double click counts once
    if (target.dataset.send) send(target.dataset.send, target.value);
    if (target.dataset.tick) {
      for (const box of target.closest(".picker").querySelectorAll(".tick:not([hidden]) input")) {
        box.checked = target.dataset.tick === "all";
      }
      changed(target.form);
    }
    if ("repeat" in target.dataset) {
      target.before(target.previousElementSibling.cloneNode(true));
      target.previousElementSibling.querySelector("input").value = "";
    }
    if ("copy" in target.dataset) {
      await navigator.clipboard.writeText(target.closest(".code").querySelector("pre").textContent);
      target.textContent = "Copied";
      setTimeout(() => (target.textContent = "Copy"), 1500);
    }
  });

  function fill({ form, values }) {
    const element = document.getElementById(form);
    if (!element) return;
    for (const name in values) {
      for (const field of element.querySelectorAll(`[name=${name}]:enabled`)) field.value = values[name];
    }
    changed(element);
  }
  return { fill };
})();
