// Redraws one Plotly chart in place. Streamlit calls this whenever the data or the theme changes.
function plotly(file) {
  window.mfdashPlotly ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: file });
    script.onload = () => resolve(window.Plotly);
    script.onerror = () => {
      window.mfdashPlotly = undefined;
      reject(new Error("Could not load the chart library."));
    };
    document.head.append(script);
  });
  return window.mfdashPlotly;
}

function template(holder) {
  const theme = (name) => getComputedStyle(holder).getPropertyValue(`--st-${name}`).trim();
  const axis = { gridcolor: theme("border-color"), linecolor: theme("border-color"), automargin: true, ticklabelstandoff: 4, title: { font: { size: 13 }, standoff: 12 } };
  return {
    layout: {
      paper_bgcolor: theme("background-color"),
      legend: { bgcolor: "rgba(0,0,0,0)" },
      plot_bgcolor: "rgba(0,0,0,0)",
      font: { color: theme("text-color"), family: theme("font"), size: 13 },
      hoverlabel: { bgcolor: theme("secondary-background-color"), font: { color: theme("text-color") } },
      xaxis: { ...axis, showgrid: false },
      yaxis: axis,
    },
  };
}

export default function ({ data, parentElement, setTriggerValue }) {
  const loading = plotly(data.library);
  if (!data.figure) return;
  const holder = parentElement.querySelector(".live-chart");
  const figure = JSON.parse(data.figure);
  holder.style.height = `${figure.layout.height ?? 340}px`;
  holder.setAttribute("role", "img");
  holder.setAttribute("aria-label", data.alt);
  loading.then((Plotly) => {
    const layout = { uirevision: "keep", ...figure.layout, template: template(holder) };
    Plotly.react(holder, figure.data, layout, data.config);
    holder.removeAllListeners("plotly_click");
    if (data.clickable) holder.on("plotly_click", ({ points: [{ x, y }] }) => setTriggerValue("point", [x, y]));
    holder.drawnWidth = holder.clientWidth;
    holder.resizer ??= new ResizeObserver(() => {
      if (!holder.offsetParent || holder.drawnWidth === holder.clientWidth) return; // it also reports when it starts
      holder.drawnWidth = holder.clientWidth;
      Plotly.Plots.resize(holder);
    });
    holder.resizer.observe(holder);
  });
  return () => {
    holder.resizer?.disconnect();
    loading.then((Plotly) => Plotly.purge(holder));
  };
}
