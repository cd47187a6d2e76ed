// Draws the figures of figures/spec.py, and isolates a regime in all of them at once.
const Figures = (() => {
  const config = {
    displaylogo: false,
    showSendToCloud: false, // Plotly would offer to upload the user's data.
    showTips: false,
    doubleClick: "reset",
    modeBarButtonsToRemove: ["select2d", "lasso2d", "autoScale2d"],
    toImageButtonOptions: { scale: 2, filename: "regimes" },
  };
  const CLEAR = "rgba(0,0,0,0)";
  const DIM = 0.15;
  const [NARROW, PAPER] = [560, 690]; // pixels
  const api = { isolated: null, onIsolate: () => {}, onPick: () => false };
  let printing = false;

  function unpacked({ arrays, figure }) {
    const resolved = (value) => {
      if (value === null || typeof value !== "object") return value;
      if ("$array" in value) return arrays[value.$array];
      for (const key in value) value[key] = resolved(value[key]);
      return value;
    };
    return resolved(figure);
  }

  const shown = (regime) => api.isolated === null || regime === api.isolated;

  // A trace belongs to one regime (meta.regime), or is an image with a regime for each colour (meta.shades).
  function dimmed(traces) {
    return traces.map((trace) => {
      if (trace.meta?.regime !== undefined) return { ...trace, opacity: shown(trace.meta.regime) ? 1 : DIM };
      if (!trace.meta?.shades) return trace;
      const scale = (trace.meta.scale ??= trace.colorscale);
      return { ...trace, colorscale: scale.map(([at, colour], i) => [at, shown(trace.meta.shades[i]) ? colour : CLEAR]) };
    });
  }

  // On a narrow page the lanes' names move into the lanes, which would else have no width left.
  function fitted(layout, width) {
    const annotations = (layout.annotations ?? []).filter(({ name }) => name !== "lane");
    for (const note of annotations) {
      if (note.name?.startsWith("regime ")) note.opacity = shown(Number(note.name.slice(7))) ? 1 : 2 * DIM;
    }
    if (layout.meta?.lanes) {
      const { xaxis, xaxis2, yaxis, yaxis2 } = layout;
      const wide = width >= NARROW;
      for (const axis of [yaxis, yaxis2]) if (axis?.ticktext) axis.showticklabels = wide;
      for (const axis of [xaxis, xaxis2]) if (axis) Object.assign(axis, { nticks: wide ? 0 : 4, tickangle: 0 });
      const place = { name: "lane", x: 0, xref: "paper", xanchor: "left", yref: "y", yanchor: "top", showarrow: false };
      const look = { bgcolor: "rgba(255,255,255,0.8)", borderpad: 0, font: { size: 10 } };
      if (!wide) annotations.push(...yaxis.ticktext.map((text, y) => ({ ...place, ...look, text, y })));
    }
    return { ...layout, annotations, width: printing ? width : Math.max(width, layout.meta?.least_width ?? 0) };
  }

  const render = (element, data, layout, width = element.clientWidth || layout.width) =>
    Plotly.react(element, dimmed(data), fitted(layout, (element.fittedTo = width)), element.config);

  const refit = (element, width) => element.data && width && width !== element.fittedTo && render(element, element.data, element.layout, width);
  const widths = new ResizeObserver((changes) => printing || changes.forEach(({ target }) => refit(target, target.clientWidth)));

  // A browser would cut a figure off at the paper's edge, so each is drawn again at the paper's width.
  function setPrinting(on) {
    printing = on;
    for (const element of document.querySelectorAll(".figure")) refit(element, on ? PAPER : element.clientWidth);
  }
  addEventListener("beforeprint", () => setPrinting(true));
  addEventListener("afterprint", () => setPrinting(false));

  // `without` names more buttons to leave out; the other settings are Plotly's.
  api.draw = async (element, packed, { without = [], ...settings } = {}) => {
    const { data, layout } = unpacked(packed);
    const first = !element.data;
    element.style.minHeight = `${layout.height}px`;
    element.config = { ...config, ...settings, modeBarButtonsToRemove: [...config.modeBarButtonsToRemove, ...without] };
    await render(element, data, layout);
    if (first) {
      widths.observe(element);
      element.on("plotly_click", ({ points }) => {
        const regime = points[0].data.meta?.regime;
        if (regime !== undefined && !api.onPick(element, points[0])) api.toggle(regime);
      });
      element.on("plotly_legendclick", ({ data, curveNumber }) => {
        const regime = data[curveNumber].meta?.regime;
        if (regime !== undefined) api.toggle(regime);
        return regime === undefined;
      });
    }
    element.dataset.drawn = Number(element.dataset.drawn ?? 0) + 1;
  };

  api.markCards = () => {
    for (const card of document.querySelectorAll("[data-regime]")) {
      card.setAttribute("aria-pressed", Number(card.dataset.regime) === api.isolated);
      card.classList.toggle("dimmed", !shown(Number(card.dataset.regime)));
    }
  };

  api.isolate = (regime) => {
    if (regime === api.isolated) return;
    api.isolated = regime;
    api.markCards();
    for (const element of document.querySelectorAll(".figure")) {
      if (!element.data?.some((trace) => trace.meta)) continue;
      render(element, element.data, element.layout);
    }
    api.onIsolate(regime);
  };

  api.toggle = (regime) => api.isolate(regime === api.isolated ? null : regime);

  // Each figure of a report is followed by its JSON. The browser gets to paint between them.
  api.drawEmbedded = async () => {
    for (const element of document.querySelectorAll(".figure")) {
      await api.draw(element, JSON.parse(element.nextElementSibling.textContent));
      await new Promise((resume) => setTimeout(resume));
    }
    document.body.dataset.ready = "";
  };

  document.addEventListener("click", ({ target }) => {
    const card = target.closest?.("[data-regime]");
    if (card) api.toggle(Number(card.dataset.regime));
  });
  return api;
})();
