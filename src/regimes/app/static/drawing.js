// The output of drawing.py. It fetches its figure, and fetches it again with full detail after each zoom.
(() => {
  const zooms = new Map();
  const part = (drawing, name) => drawing.querySelector(`.${name}`);

  function address({ source }) {
    const ends = zooms.get(source?.zoom) ?? [];
    return source ? source.url + ends.map((end) => `&zoom=${encodeURIComponent(end)}`).join("") : null;
  }

  // One fetch at a time, so a dragged slider skips what is already out of date. Hidden drawings wait.
  async function refresh(drawing) {
    if (drawing.classList.contains("loading")) return;
    drawing.classList.add("loading");
    try {
      while (drawing.shown !== address(drawing) && drawing.offsetParent) {
        const wanted = address(drawing);
        await show(drawing, wanted && (await (await fetch(wanted)).json()));
        drawing.shown = wanted;
      }
    } finally {
      drawing.classList.remove("loading");
    }
  }

  async function show(drawing, answer) {
    const { source } = drawing;
    const figure = part(drawing, "figure");
    drawing.classList.toggle("empty", !answer?.figure || !source);
    part(drawing, "problem").textContent = answer?.problem ?? "";
    if (!answer?.figure || !source) return;
    part(drawing, "caption").textContent = answer.figure.caption ?? source.caption;
    part(drawing, "whole").hidden = !zooms.has(source.zoom);
    const first = !figure.data;
    // Plotly's own way back would only widen the axes around the detail.
    const buttons = ["resetScale2d", "toImage"];
    await Figures.draw(figure, answer, source.zoom ? { doubleClick: false, without: buttons } : {});
    drawing.dispatchEvent(new Event("drawn", { bubbles: true }));
    if (source.zoom) Shiny.setInputValue(`${drawing.id}_zoom`, zooms.get(source.zoom) ?? null);
    if (!first) return;
    figure.on("plotly_selected", (selection) => {
      const ends = selection?.range?.x ?? selection?.range?.x2;
      if (ends) send("select_range", ends);
    });
    figure.on("plotly_doubleclick", () => zoom(drawing, null));
    figure.on("plotly_relayout", (change) => {
      if (!Object.keys(change).some((key) => /^[xy]axis\d*\.range/.test(key))) return;
      const { xaxis, yaxis } = figure.layout;
      zoom(drawing, [...xaxis.range, ...(drawing.source.bothAxes ? yaxis.range : [])]);
    });
  }

  function zoom({ source }, ends) {
    if (!source?.zoom) return;
    ends ? zooms.set(source.zoom, ends) : zooms.delete(source.zoom);
    document.querySelectorAll(".drawing").forEach(refresh);
  }

  const widths = new ResizeObserver((changes) => {
    for (const { target } of changes) refresh(target);
  });

  // While a timeline is being taught on, a click on the ribbon chooses that episode.
  Figures.onPick = (figure, { data, pointNumber, xaxis }) => {
    if (figure.layout.dragmode !== "select" || data.type !== "bar") return false;
    const { p0, p1 } = figure.calcdata[figure.data.indexOf(data)][pointNumber];
    send("select_episode", [p0, p1].map((place) => xaxis.c2r(place)));
    return true;
  };

  class DrawingBinding extends Shiny.OutputBinding {
    find = (scope) => $(scope).find(".drawing");
    renderValue(drawing, source) {
      drawing.source = source;
      widths.observe(drawing);
      refresh(drawing);
    }
    renderError(drawing, { message }) {
      drawing.source = drawing.shown = null;
      show(drawing, { problem: message });
    }
  }
  Shiny.outputBindings.register(new DrawingBinding(), "regimes.drawing");

  document.addEventListener("click", ({ target }) => {
    const drawing = target.closest?.(".drawing");
    if (target.classList?.contains("whole")) zoom(drawing, null);
    if (!target.dataset?.image) return;
    const size = { width: null, height: null, scale: target.dataset.image === "png" ? 2 : 1 };
    Plotly.downloadImage(part(drawing, "figure"), { format: target.dataset.image, filename: drawing.id, ...size });
  });
})();
