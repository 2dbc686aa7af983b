// The last minute, at a point a second.

const SECONDS = 60;
const style = getComputedStyle(document.documentElement);
const color = (name) => style.getPropertyValue(name);

export class History {
  points = [];

  add(point) {
    this.points = [...this.points.slice(1 - SECONDS), point];
  }

  draw(fpsCanvas, latencyCanvas) {
    const series = (key, name) => ({
      values: this.points.map((one) => one[key]),
      color: color(name),
    });
    drawChart(fpsCanvas, [series("fps", "--zone")]);
    drawChart(latencyCanvas, [series("worst", "--faint"), series("median", "--line")]);
  }
}

/** The least of 1, 2, 5, 10, 20 and so on that leaves some room above the value. */
function roundedUp(value) {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return [1, 2, 5, 10, 20].map((step) => step * power).find((top) => top >= value * 1.05);
}

function drawChart(canvas, series) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);

  const top = roundedUp(Math.max(0, ...series.flatMap((one) => one.values)));
  const left = 36;
  const y = (value) => 6 + (height - 12) * (1 - value / top);
  pen.font = `11px ${getComputedStyle(canvas).fontFamily}`;
  pen.textAlign = "right";
  pen.textBaseline = "middle";
  for (const level of [0, top / 2, top]) {
    pen.fillStyle = color("--faint");
    pen.fillText(level, left - 6, y(level));
    pen.fillStyle = color("--edge");
    pen.fillRect(left, y(level), width, 1);
  }

  for (const { values, color: ink } of series) {
    const x = (index) => width - ((values.length - 1 - index) * (width - left)) / (SECONDS - 1);
    pen.beginPath();
    for (const [index, value] of values.entries()) {
      pen.lineTo(x(index), y(value));
    }
    Object.assign(pen, {
      strokeStyle: ink,
      fillStyle: `${ink}1c`,
      lineWidth: 1.5,
      lineJoin: "round",
    });
    pen.stroke();
    pen.lineTo(width, y(0));
    pen.lineTo(x(0), y(0));
    pen.fill();
  }
}
