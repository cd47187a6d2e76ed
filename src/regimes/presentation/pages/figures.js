// Draws the figures of figures/spec.py, and isolates a regime in all of them at once.
const Figures = (() => {
  const config = {
    responsive: true,
    displaylogo: false,
    showSendToCloud: false, // Plotly would offer to upload the user's data.
    showTips: false,
    doubleClick: "reset",
    modeBarButtonsToRemove: ["select2d", "lasso2d", "autoScale2d"],
    toImageButtonOptions: { scale: 2, filename: "regimes" },
  };
  const CLEAR = "rgba(0,0,0,0)";
  const api = { isolated: null, onIsolate: () => {} };

  function unpacked({ arrays, figure }) {
    const resolved = (value) => {
      if (value === null || typeof value !== "object") return value;
      if ("$array" in value) return arrays[value.$array];
      for (const key in value) value[key] = resolved(value[key]);
      return value;
    };
    return resolved(figure);
  }

  // A trace belongs to one regime (meta.regime), or is an image with a regime for each colour (meta.shades).
  function dimmed(traces) {
    const shown = (regime) => api.isolated === null || regime === api.isolated;
    return traces.map((trace) => {
      if (trace.meta?.regime !== undefined) return { ...trace, opacity: shown(trace.meta.regime) ? 1 : 0.15 };
      if (!trace.meta?.shades) return trace;
      const scale = (trace.meta.scale ??= trace.colorscale);
      return { ...trace, colorscale: scale.map(([at, colour], i) => [at, shown(trace.meta.shades[i]) ? colour : CLEAR]) };
    });
  }

  // `without` names more buttons to leave out; the other settings are Plotly's.
  api.draw = async (element, packed, { without = [], ...settings } = {}) => {
    const { data, layout } = unpacked(packed);
    const first = !element.data;
    element.style.height = `${layout.height}px`;
    element.config = { ...config, ...settings, modeBarButtonsToRemove: [...config.modeBarButtonsToRemove, ...without] };
    await Plotly.react(element, dimmed(data), layout, element.config);
    if (first) {
      element.on("plotly_click", ({ points }) => {
        const regime = points[0].data.meta?.regime;
        if (regime !== undefined) api.toggle(regime);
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
    }
  };

  api.isolate = (regime) => {
    if (regime === api.isolated) return;
    api.isolated = regime;
    api.markCards();
    for (const element of document.querySelectorAll(".figure")) {
      if (!element.data?.some((trace) => trace.meta)) continue;
      Plotly.react(element, dimmed(element.data), element.layout, element.config);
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
