// Draws each <canvas data-chart="ID"> from the JSON in #ID. The `chart` template tag describes that JSON.
(() => {
  const OTHER_COLOURS = ["#6f8fd8", "#d9a441", "#c9708a", "#8a95a3"];
  const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 2 });
  const TICKS = {
    percent: (value) => `${+(value * 100).toFixed(1)}%`,
    duration: (value) => (value < 60 ? `${+value.toFixed(3)}s` : `${Math.floor(value / 60)}m ${+(value % 60).toFixed(3)}s`),
  };
  const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();

  function dataset(spec, series, index) {
    const own = index ? OTHER_COLOURS[(index - 1) % OTHER_COLOURS.length] : colour("--accent");
    const stroke = series.muted ? "#8a95a3" : own;
    const isOpen = (point) => spec.unfinished && !series.muted && point === spec.labels.length - 1;
    const shared = { label: series.label, data: series.values, borderColor: stroke };
    if (spec.type === "bar") {
      const backgroundColor = ({ dataIndex }) => (isOpen(dataIndex) ? `${stroke}77` : stroke);
      return { ...shared, backgroundColor, borderRadius: 3, maxBarThickness: 48 };
    }
    return {
      ...shared,
      backgroundColor: `${stroke}1f`,
      pointBackgroundColor: stroke,
      borderWidth: series.muted ? 1.25 : 2,
      fill: index === 0 && !spec.free_scale,
      pointRadius: spec.labels.length > 2 ? 0 : 3,
      segment: { borderDash: ({ p1DataIndex }) => (isOpen(p1DataIndex) ? [4, 4] : undefined) },
    };
  }

  function draw(canvas) {
    const spec = JSON.parse(document.getElementById(canvas.dataset.chart).textContent);
    const describe = ({ datasetIndex, dataIndex }) => {
      const series = spec.series[datasetIndex];
      return ` ${series.labels?.[dataIndex] ?? series.label}: ${series.texts[dataIndex]}`;
    };
    const title = ([{ dataIndex }]) =>
      spec.labels[dataIndex] + (spec.unfinished && dataIndex === spec.labels.length - 1 ? " (so far)" : "");
    new Chart(canvas, {
      type: spec.type ?? "line",
      data: {
        labels: spec.ticks ?? spec.labels,
        datasets: spec.series.map((series, index) => dataset(spec, series, index)),
      },
      options: {
        animation: false,
        maintainAspectRatio: false,
        interaction: { mode: "index", intersect: false },
        onClick: (_, [point]) => point && spec.links && location.assign(spec.links[point.index]),
        plugins: {
          legend: { display: spec.series.length > 1, align: "end", labels: { boxWidth: 10, boxHeight: 10 } },
          tooltip: { callbacks: { title, label: describe } },
        },
        scales: {
          x: { stacked: spec.stacked, grid: { display: false }, ticks: { maxRotation: 0, autoSkipPadding: 32 } },
          y: {
            stacked: spec.stacked,
            beginAtZero: !spec.free_scale,
            border: { display: false },
            grid: { color: colour("--line") },
            ticks: {
              maxTicksLimit: 6,
              precision: spec.format === "percent" || spec.free_scale ? undefined : 0,
              callback: TICKS[spec.format] ?? ((value) => (spec.free_scale ? value.toLocaleString("en") : compact.format(value))),
            },
          },
        },
      },
    });
  }

  function drawAll() {
    for (const chart of Object.values(Chart.instances)) chart.destroy();
    Chart.defaults.color = colour("--muted");
    Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
    document.querySelectorAll("canvas[data-chart]").forEach(draw);
  }

  drawAll();
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);
  addEventListener("tallyboard:refreshed", () => {
    if (Object.values(Chart.instances).some((chart) => !chart.canvas.isConnected)) drawAll();
  });
})();
