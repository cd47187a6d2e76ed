// The slider. Plotly takes a tenth of a second or more over a timeline, so each move is first sketched on a canvas
// above it, and the page follows in full once the slider rests or is let go.
(() => {
  const REST_MILLISECONDS = 200;
  let resting = null;
  let [fetching, held, asked, shown] = [false, false, null, null];

  function paint(drawing, regimes, lanes) {
    const figure = drawing.querySelector(".figure");
    const canvas = drawing.querySelector("canvas") ?? drawing.appendChild(document.createElement("canvas"));
    const [whole, plot, ribbon] = [figure, ...["xy", "x2y2"].map((name) => figure.querySelector(`.nsewdrag[data-subplot=${name}]`))]
      .map((element) => element.getBoundingClientRect());
    Object.assign(canvas, { width: whole.width, height: whole.height });
    const pen = canvas.getContext("2d");
    pen.translate(plot.x - whole.x, -whole.y);
    for (const regime of regimes) {
      for (const [from, to] of regime.spans) {
        const [x, width, lane] = [from * plot.width, (to - from) * plot.width, plot.height / lanes];
        pen.fillStyle = regime.colour;
        pen.fillRect(x, ribbon.y + 1, width, ribbon.height - 2);
        pen.fillStyle = regime.shade;
        for (const index of regime.lanes) pen.fillRect(x, plot.y + index * lane, width, lane);
      }
    }
    drawing.classList.add("sketched");
  }

  async function sketch(slider) {
    const drawing = document.getElementById("timeline");
    if (fetching || !drawing.shown || !drawing.offsetParent) return;
    fetching = true;
    try {
      for (let count; resting && count !== slider.value; ) {
        count = slider.value;
        const { regimes, lanes } = await (await fetch(`${drawing.shown}&count=${count}`)).json();
        if (resting && regimes) paint(drawing, regimes, lanes);
        drawing.dataset.sketch = count;
      }
    } finally {
      fetching = false;
    }
  }

  function settle(slider) {
    clearTimeout(resting);
    resting = null;
    if (slider.value !== asked) send("recut", (asked = slider.value));
    else if (slider.value === shown) document.getElementById("timeline").classList.remove("sketched");
  }

  document.addEventListener("input", ({ target: slider }) => {
    if (slider.type !== "range") return;
    slider.nextElementSibling.value = slider.value;
    clearTimeout(resting);
    resting = setTimeout(settle, REST_MILLISECONDS, slider);
    if (held) sketch(slider);
  });
  document.addEventListener("change", ({ target }) => target.type === "range" && settle(target));
  document.addEventListener("pointerdown", ({ target }) => (held = target.type === "range"));
  document.addEventListener("pointerup", () => (held = false));
  document.addEventListener("drawn", ({ target }) => resting || target.classList.remove("sketched"));

  Shiny.addCustomMessageHandler("slider", ({ count, most }) => {
    const label = document.getElementById("slider");
    const [, slider, output] = label.children;
    label.hidden = most < 2;
    asked = shown = String(count);
    if (held || resting) return;
    slider.max = most;
    output.value = slider.value = count;
  });
})();
