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

function draw(Plotly, holder) {
  const { data, figure, setTriggerValue } = holder.wanted;
  const layout = { uirevision: "keep", ...figure.layout, template: template(holder) };
  const looks = JSON.stringify([data.figure, layout.template, holder.clientWidth]);
  if (holder.looks === looks) return;
  const resized = holder.looks && holder.drawnWidth !== holder.clientWidth;
  Object.assign(holder, { looks, drawnWidth: holder.clientWidth });
  Plotly.react(holder, figure.data, layout, data.config);
  if (resized) Plotly.Plots.resize(holder);
  holder.removeAllListeners("plotly_click");
  if (data.clickable) holder.on("plotly_click", ({ points: [{ x, y }] }) => setTriggerValue("point", [x, y]));
}

// A chart takes about a tenth of a second, so each waits until it is scrolled into view, or printed.
export default function ({ data, parentElement, setTriggerValue }) {
  const loading = plotly(data.library);
  if (!data.figure) return;
  const holder = parentElement.querySelector(".live-chart");
  const figure = JSON.parse(data.figure);
  holder.wanted = { data, figure, setTriggerValue };
  holder.style.height = `${figure.layout.height ?? 340}px`;
  holder.setAttribute("role", "img");
  holder.setAttribute("aria-label", data.alt);
  const redraw = () => loading.then((Plotly) => holder.offsetParent && draw(Plotly, holder));
  const resizer = new ResizeObserver(redraw); // it also reports when it starts to observe
  const watcher = new IntersectionObserver((seen) => {
    holder.classList.toggle("in-view", seen.at(-1).isIntersecting);
    seen.at(-1).isIntersecting ? resizer.observe(holder) : resizer.disconnect();
  });
  holder.stop?.();
  holder.stop = () => {
    watcher.disconnect();
    resizer.disconnect();
    removeEventListener("beforeprint", redraw);
  };
  watcher.observe(holder);
  addEventListener("beforeprint", redraw);
  return () => {
    holder.stop();
    holder.looks = undefined;
    loading.then((Plotly) => Plotly.purge(holder));
  };
}
