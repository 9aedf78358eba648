import { data } from "./actions.js";

const KINDS = { seen: ["Seen", "#1fae74"], heard: ["Heard", "#3b8beb"] };
const GREY = "#8b95a5"; // reads on light and on dark

/** Shades the night on a chart of the 24 hours, and marks sunrise and sunset. */
const night = ({ rise, set }) => ({
  id: "night",
  beforeDraw({ ctx, chartArea: { left, top, width, height } }) {
    const x = (hour) => left + (width * hour) / 24;
    ctx.save();
    ctx.fillStyle = "#5b6b9a30";
    for (const [from, to] of rise < set ? [[0, rise], [set, 24]] : [[set, rise]]) ctx.fillRect(x(from), top, x(to) - x(from), height);
    Object.assign(ctx, { fillStyle: GREY, font: "11px sans-serif", textBaseline: "top" });
    for (const [name, hour, textAlign] of [["Sunrise", rise, "left"], ["Sunset", set, "right"]]) {
      const clock = new Date(hour * 3600e3).toISOString().slice(11, 16);
      Object.assign(ctx, { textAlign }).fillText(` ${name} ${clock} `, x(hour), top + 3);
    }
    ctx.restore();
  },
});

for (const canvas of document.querySelectorAll("canvas[data-chart]")) {
  const series = data("charts")[canvas.dataset.chart];
  const ticks = { color: GREY, maxRotation: 0, precision: 0 };
  new Chart(canvas, {
    type: "bar",
    plugins: series.sun?.rise && series.sun.set ? [night(series.sun)] : [],
    data: {
      labels: series.labels,
      datasets: Object.entries(KINDS).map(([kind, [label, backgroundColor]]) => ({ label, backgroundColor, data: series[kind] })),
    },
    options: {
      maintainAspectRatio: false,
      animation: false,
      interaction: { mode: "index", intersect: false },
      plugins: { legend: { align: "end", labels: { color: GREY, boxWidth: 10, boxHeight: 10 } } },
      scales: {
        x: { stacked: true, grid: { display: false }, ticks: { ...ticks, maxTicksLimit: 8 } },
        y: { stacked: true, grid: { color: `${GREY}30` }, border: { display: false }, ticks: { ...ticks, maxTicksLimit: 5 } },
      },
    },
  });
}
