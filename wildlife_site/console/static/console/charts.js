import { data } from "./actions.js";

const KINDS = { seen: ["Seen", "#1fae74"], heard: ["Heard", "#3b8beb"] };
const GREY = "#8b95a5"; // reads on light and on dark

for (const canvas of document.querySelectorAll("canvas[data-chart]")) {
  const series = data("charts")[canvas.dataset.chart];
  const ticks = { color: GREY, maxRotation: 0, precision: 0 };
  new Chart(canvas, {
    type: "bar",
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
