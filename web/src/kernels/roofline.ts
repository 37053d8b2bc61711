// The roofline: operations a second against operations per byte, on logarithmic axes.
import { axisBottom, axisLeft } from "d3-axis";
import { scaleLog, type ScaleLogarithmic } from "d3-scale";
import { select } from "d3-selection";
import type { Ceiling, CountedKernel, Workload } from "../data";
import { svgElement } from "../dom";
import { figure, percent } from "../format";

const HEIGHT = 400;
const MARGIN = { left: 52, right: 10, top: 12, bottom: 40 };
// About what the labels' font takes.
const LETTER = 6.8;
const LINE = 15;

interface Point {
  index: number;
  kernel: CountedKernel;
  intensity: number;
  gflops: number;
}
type KnownCeiling = Ceiling & { value: number; index: number };
type Area = [left: number, top: number, right: number, bottom: number];

function isPositive(value: number | null | undefined): value is number {
  return typeof value === "number" && value > 0;
}

function square(x: number, y: number, radius: number): Area {
  return [x - radius, y - radius, x + radius, y + radius];
}

function isApart([left, top, right, bottom]: Area, others: Area[]): boolean {
  return others.every(
    (other) => right <= other[0] || left >= other[2] || bottom <= other[1] || top >= other[3],
  );
}

function known(ceilings: Ceiling[]): KnownCeiling[] {
  return ceilings.flatMap((each, index) =>
    isPositive(each.value) ? [{ ...each, value: each.value, index }] : [],
  );
}

// Each kernel is drawn at its intensity in the slowest memory.
function pointsOf({ kernels }: Workload): Point[] {
  return kernels.flatMap((kernel, index) => {
    const { gflops, intensities } = kernel.roofline;
    const intensity = intensities[0];
    return isPositive(gflops) && isPositive(intensity)
      ? [{ index, kernel, intensity, gflops }]
      : [];
  });
}

class Plot {
  readonly svg: SVGSVGElement;
  private x: ScaleLogarithmic<number, number>;
  private y: ScaleLogarithmic<number, number>;
  private labels = svgElement("g");
  private taken: Area[] = [];
  // The other kernels' dots and the flat roofs, which texts cover only if they must.
  private marks: Area[] = [];

  constructor(
    private workload: Workload,
    private points: Point[],
    private chosen: Point | undefined,
    private roofs: KnownCeiling[],
    private width: number,
  ) {
    const ridges = known(workload.memory_ceilings).flatMap((slope) =>
      roofs.map((roof) => roof.value / slope.value),
    );
    const across = [...points.map((point) => point.intensity), ...ridges];
    // The axes are the same whichever kernel is chosen.
    const inCaches = points
      .flatMap((point) => point.kernel.roofline.intensities)
      .filter(isPositive);
    const up = [...points.map((point) => point.gflops), ...roofs.map((roof) => roof.value)];
    const left = Math.min(...inCaches, ...ridges.map((ridge) => ridge / 10)) / 3;
    this.x = scaleLog([left, Math.max(...across) * 8], [MARGIN.left, width - MARGIN.right]);
    const bottom = Math.min(...up, roofs[0].value / 100) / 4;
    this.y = scaleLog([bottom, Math.max(...up) * 2.5], [HEIGHT - MARGIN.bottom, MARGIN.top]);
    const size = { viewBox: `0 0 ${width} ${HEIGHT}`, class: "roofline" };
    this.svg = svgElement("svg", { ...size, role: "group", "aria-label": "Roofline" });
  }

  // The chosen kernel and its roof take their room first, and are drawn last.
  draw(choose: (index: number) => void): void {
    this.drawAxes();
    const others = this.points.filter((point) => point !== this.chosen);
    this.marks = others.map(({ intensity, gflops }) =>
      square(this.x(intensity), this.y(gflops), 4),
    );
    for (const roof of this.roofs) {
      const y = this.y(roof.value);
      this.marks.push([this.x(this.ridgeOf(roof)), y - 1, this.width, y + 1]);
    }
    const own = this.chosen ? this.chosenMarks(this.chosen) : [];
    this.drawCeilings();
    this.svg.append(...others.map((point) => this.dot(point, choose)));
    others.forEach((point) => this.number(point));
    this.svg.append(...own, this.labels);
    if (this.chosen) this.svg.append(this.dot(this.chosen, choose));
  }

  private drawAxes(): void {
    const { operation } = this.workload;
    const bottom = HEIGHT - MARGIN.bottom;
    const axis = (transform: string) =>
      select(this.svg).append("g").attr("class", "axis").attr("transform", transform);
    const decades = (scale: typeof this.x) =>
      scale
        .ticks()
        .filter((tick) => Math.abs(Math.log10(tick) - Math.round(Math.log10(tick))) < 1e-9);
    const rate = this.y.tickFormat(Infinity, "~s");
    axis(`translate(0,${bottom})`).call(
      axisBottom(this.x)
        .tickValues(decades(this.x))
        .tickFormat((tick) => (Number(tick) < 1000 ? figure(Number(tick)) : rate(tick)))
        .tickSize(MARGIN.top - bottom)
        .tickPadding(6),
    );
    axis(`translate(${MARGIN.left},0)`).call(
      axisLeft(this.y)
        .tickValues(decades(this.y))
        .tickFormat((gflops) => rate(Number(gflops) * 1e9))
        .tickSize(MARGIN.left + MARGIN.right - this.width)
        .tickPadding(6),
    );
    const middle = { "text-anchor": "middle" };
    this.svg.append(
      svgElement("text", { ...middle, x: this.width / 2, y: HEIGHT - 6 }, `${operation} per byte`),
      svgElement(
        "text",
        { ...middle, x: -bottom / 2, y: 11, transform: "rotate(-90)" },
        `${operation}/s`,
      ),
    );
  }

  private line(from: number[], to: number[], style: string): SVGElement {
    const d = `M${this.x(from[0])},${this.y(from[1])}L${this.x(to[0])},${this.y(to[1])}`;
    return svgElement("path", { d, class: style });
  }

  // Puts a text beside a place, on a side where no other text is.
  private label(text: string, x: number, y: number, style: string): void {
    const width = text.length * LETTER;
    const areas = [0, LINE, -LINE, 2 * LINE, -2 * LINE, 3 * LINE].flatMap((down) =>
      [x + 9, x - 9 - width].map((left): Area => {
        const inside = Math.max(MARGIN.left + 2, Math.min(left, this.width - MARGIN.right - width));
        return [inside, y + down - LINE / 2, inside + width, y + down + LINE / 2];
      }),
    );
    const free = this.freeAmong(areas) ?? areas.find((area) => isApart(area, this.taken));
    this.write(text, free ?? areas[0], style);
  }

  // A name touches its own line, or it would pass for another's. It moves along that to find room.
  private nameRoof(roof: KnownCeiling): void {
    const text = `${roof.label} ${roof.text}`;
    const [width, y] = [text.length * LETTER, this.y(roof.value)];
    const rightmost = this.width - MARGIN.right - width;
    const leftmost = Math.min(this.x(this.ridgeOf(roof)), rightmost);
    const areas: Area[] = [];
    for (const top of [y - 1.5 - LINE, y + 1.5]) {
      for (let left = rightmost; left >= leftmost; left -= LINE) {
        areas.push([left, top, left + width, top + LINE]);
      }
    }
    const free = this.freeAmong(areas) ?? areas.find((area) => isApart(area, this.taken));
    if (free) this.write(text, free, "ceiling-name");
  }

  // The intensity at which it begins.
  private ridgeOf(roof: KnownCeiling): number {
    const slopes = known(this.workload.memory_ceilings).map((slope) => slope.value);
    return slopes.length > 0 ? roof.value / Math.max(...slopes) : this.x.domain()[0];
  }

  // Below the point or above it. The table of kernels reaches one that has room for neither.
  private number({ index, intensity, gflops }: Point): void {
    const text = String(index + 1);
    const [x, y, half] = [this.x(intensity), this.y(gflops), (text.length * LETTER) / 2];
    const areas = [y + 6, y - 6 - LINE].map((top): Area => [x - half, top, x + half, top + LINE]);
    const area = this.freeAmong(areas);
    if (area) this.write(text, area, "number");
  }

  private write(text: string, area: Area, style: string): void {
    this.taken.push(area);
    this.labels.prepend(svgElement("text", { x: area[0], y: area[3] - 3, class: style }, text));
  }

  private freeAmong(areas: Area[]): Area | undefined {
    return areas.find((area) => isApart(area, this.taken) && isApart(area, this.marks));
  }

  private chosenMarks({ kernel, intensity, gflops }: Point): SVGElement[] {
    const { rate, attainable, attainable_gflops, share_of_roof, intensities } = kernel.roofline;
    const y = this.y(gflops);
    const marks = intensities.flatMap((each, level) => {
      if (!isPositive(each) || each > this.x.domain()[1]) return [];
      const x = this.x(each);
      this.taken.push(square(x, y, 7));
      return level === 0
        ? []
        : [svgElement("circle", { cx: x, cy: y, r: 2 + 2 * level, class: `ring level-${level}` })];
    });
    const x = this.x(intensity);
    const share = share_of_roof === null ? "" : `, ${percent(share_of_roof)} of its roof`;
    this.label(rate + share, x, y + 8, "chosen");
    if (!isPositive(attainable_gflops)) return marks;
    this.label(`roof ${attainable}`, x, this.y(attainable_gflops) - 9, "chosen");
    return [this.line([intensity, gflops], [intensity, attainable_gflops], "gap"), ...marks];
  }

  private drawCeilings(): void {
    const slopes = known(this.workload.memory_ceilings);
    const own = this.chosen?.kernel.roofline;
    const [left, right] = this.x.domain();
    for (const roof of this.roofs) {
      const isOwn = roof.index === own?.compute_ceiling;
      this.svg.append(
        this.line(
          [this.ridgeOf(roof), roof.value],
          [right, roof.value],
          isOwn && !own.under_memory_roof ? "ceiling own" : "ceiling",
        ),
      );
      this.nameRoof(roof);
    }
    const top = Math.max(...this.roofs.map((roof) => roof.value));
    let last = { y: Infinity, end: 0 };
    for (const slope of slopes) {
      const from = Math.max(left, this.y.domain()[0] / slope.value);
      const isOwn = own?.under_memory_roof && slope.index === own.memory_ceiling;
      const style = `level-${slope.index}`;
      const line = this.line(
        [from, from * slope.value],
        [top / slope.value, top],
        `ceiling ${style}${isOwn ? " own" : ""}`,
      );
      // A name runs along its slope. It starts further up if the last slope lies close.
      const [x, y] = [this.x(from), this.y(from * slope.value)];
      const angle = Math.atan2(this.y(top) - y, this.x(top / slope.value) - x);
      const text = `${slope.label} ${slope.text}`;
      const height = this.y(slope.value);
      const along = Math.abs(height - last.y) * Math.cos(angle) < LINE ? last.end + 12 : 10;
      last = { y: height, end: along + text.length * LETTER };
      const transform = `translate(${x},${y}) rotate(${(angle * 180) / Math.PI})`;
      this.svg.append(line);
      this.labels.prepend(svgElement("text", { x: along, y: -5, transform, class: style }, text));
    }
  }

  private dot(point: Point, choose: (index: number) => void): SVGElement {
    const { index, kernel, intensity, gflops } = point;
    const isChosen = point === this.chosen;
    const perByte = `${figure(intensity)} ${this.workload.operation} per byte`;
    const text = `${kernel.label}: ${kernel.roofline.rate} at ${perByte}`;
    const dot = svgElement(
      "circle",
      {
        cx: this.x(intensity),
        cy: this.y(gflops),
        r: isChosen ? 6 : 4,
        class: isChosen ? "point chosen" : "point",
        role: "button",
        tabindex: isChosen || (!this.chosen && point === this.points[0]) ? 0 : -1,
        "aria-label": text,
      },
      svgElement("title", {}, text),
    );
    dot.onclick = () => choose(index);
    dot.onkeydown = (event) => {
      const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1, Enter: 0 }[event.key];
      if (step === undefined) return;
      event.preventDefault();
      choose(this.points.at((this.points.indexOf(point) + step) % this.points.length)!.index);
    };
    return dot;
  }
}

// Nothing if no kernel has a place on it.
export function roofline(
  workload: Workload,
  chosen: number,
  width: number,
  choose: (index: number) => void,
): SVGElement | undefined {
  const points = pointsOf(workload);
  const own = points.find((point) => point.index === chosen);
  const peaks = known(workload.compute_ceilings);
  const isUsedBy = (roof: KnownCeiling, point?: Point) =>
    point?.kernel.roofline.compute_ceiling === roof.index;
  const used = peaks.filter((roof) => points.some((point) => isUsedBy(roof, point)));
  const roofs = used.length > 0 ? used : peaks.slice(0, 1);
  if (points.length === 0 || roofs.length === 0) return undefined;
  roofs.sort((a, b) => Number(isUsedBy(b, own)) - Number(isUsedBy(a, own)));
  const plot = new Plot(workload, points, own, roofs, width);
  plot.draw(choose);
  return plot.svg;
}
