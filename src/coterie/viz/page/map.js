// The map: a disc a community, one of which may be open and show its members.

const range = (length) => Array.from({ length }, (_, index) => index);
const count = (number, noun, plural = `${noun}s`) =>
  `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;
const shortened = (text, most) => {
  const characters = [...text];
  return characters.length > most ? `${characters.slice(0, most - 1).join("")}…` : text;
};
// Plotly reads tags and entities in its texts.
const asPlotlyText = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const CORNERS = 72;
const LINE_HEIGHT = 14;
const FONT = { family: "system-ui, sans-serif", size: 12, color: "#222" };

function lines(paths, options) {
  const along = (axis) => paths.flatMap((path) => [...path.map((point) => point[axis]), null]);
  return { x: along("x"), y: along("y"), mode: "lines", hoverinfo: "skip", ...options };
}

function outline({ x, y, radius }) {
  return range(CORNERS + 1).map((step) => {
    const angle = (2 * Math.PI * step) / CORNERS;
    return { x: x + radius * Math.cos(angle), y: y + radius * Math.sin(angle) };
  });
}

// Mixes with white, so that links do not show through a disc.
function tint(color, strength) {
  const channels = [1, 3, 5].map((at) => 255 - strength * (255 - parseInt(color.slice(at, at + 2), 16)));
  return `rgb(${channels.map(Math.round)})`;
}

class CommunityMap {
  constructor(element, data, onPick) {
    Object.assign(this, { element, data, onPick });
    const { communities, centers, radii, colors } = data.map;
    this.discs = communities.map((community, place) => ({
      community, place, x: centers.x[place], y: centers.y[place], radius: radii[place], color: colors[place],
    }));
    this.discOf = new Map(this.discs.map((disc) => [disc.community, disc]));
    this.ruler = document.createElement("canvas").getContext("2d");
    this.ruler.font = `${FONT.size}px ${FONT.family}`;
  }

  // Shows all communities or opens one, and returns a caption that says what is left out.
  async show(community = null, chosenNode = null) {
    const isOffMap = community !== null && !this.discOf.has(community);
    const alone = { community, x: 0, y: 0, radius: 1, color: this.data.neutral };
    this.open = isOffMap ? alone : this.discOf.get(community);
    this.chosenNode = chosenNode;
    this.closed = isOffMap ? [] : this.discs.filter((disc) => disc !== this.open);
    this.members = this.open ? this.membersOf(this.open) : [];
    this.backdrop = [
      ...(this.open ? [] : this.linkTraces()),
      ...this.discTraces(),
      ...(this.open ? [this.edgeTrace()] : []),
    ];
    const isFirst = !this.layout;
    this.layout = this.framing(this.open ? [this.open] : this.discs, this.open ? 1.15 : 1.04);
    await this.draw();
    if (isFirst) {
      this.element.on("plotly_click", ({ points }) => this.onPick(...points[0].customdata));
      this.element.on("plotly_relayout", () => this.draw());
    }
    return this.caption(isOffMap);
  }

  membersOf(disc) {
    const { starts, members, mostDrawn, map } = this.data;
    const size = Math.min(mostDrawn, starts[disc.community + 1] - starts[disc.community]);
    return range(size).map((place) => {
      const entry = map.starts[disc.place] + place;
      const reach = 0.9 * Math.sqrt(place / size);
      const [x, y] = disc.place === undefined
        ? [reach * Math.cos(place * GOLDEN_ANGLE), reach * Math.sin(place * GOLDEN_ANGLE)]
        : [map.members.x[entry], map.members.y[entry]];
      return { node: members[starts[disc.community] + place], x: disc.x + disc.radius * x, y: disc.y + disc.radius * y };
    });
  }

  linkTraces() {
    const { links, strengths } = this.data.map;
    const widthOf = (link) => Math.round(4 * Math.sqrt(strengths[link]));
    return range(5).map((width) => lines(
      links.filter((_, link) => widthOf(link) === width).map((ends) => ends.map((place) => this.discs[place])),
      { line: { width: 0.5 + 1.3 * width, color: "rgba(110,110,110,0.4)" } },
    ));
  }

  discTraces() {
    const filled = (discs, color, strength) => lines(discs.map(outline), {
      fill: "toself", fillcolor: tint(color, strength),
      line: { simplify: false, width: 1.2, color: tint(color, 0.5 + strength) },
    });
    const closed = [...new Set(this.data.map.colors)].map((color) =>
      filled(this.closed.filter((disc) => disc.color === color), color, this.open ? 0.2 : 0.5));
    return this.open ? [...closed, filled([this.open], this.open.color, 0.06)] : closed;
  }

  edgeTrace() {
    const { starts, ends } = this.data.edges;
    const [first, last] = starts.slice(this.open.community, this.open.community + 2);
    const edges = range(last - first).map((edge) => [0, 1].map((end) => this.members[ends[2 * (first + edge) + end]]));
    return lines(edges, { line: { width: 0.8, color: `rgba(90,90,90,${edges.length > 300 ? 0.18 : 0.4})` } });
  }

  framing(discs, room) {
    const [x, y] = ["x", "y"].map((axis) => {
      const low = Math.min(...discs.map((disc) => disc[axis] - disc.radius));
      const high = Math.max(...discs.map((disc) => disc[axis] + disc.radius));
      return { middle: (low + high) / 2, span: room * (high - low) };
    });
    const { clientWidth: width, clientHeight: height } = this.element;
    const scale = Math.min(width / x.span, height / y.span);
    const axis = ({ middle }, pixels) => ({
      visible: false, range: [middle - pixels / scale / 2, middle + pixels / scale / 2],
    });
    return {
      xaxis: axis(x, width), yaxis: { ...axis(y, height), scaleanchor: "x" },
      margin: { l: 0, r: 0, t: 0, b: 0 }, showlegend: false, dragmode: "pan", hovermode: "closest",
      hoverdistance: 4, font: FONT, hoverlabel: { bgcolor: "white", bordercolor: "#888", font: FONT },
    };
  }

  // Markers and labels have sizes in pixels, so each zoom draws them anew.
  draw() {
    const { nodes, degrees, names, starts, members } = this.data;
    const [left, right] = this.layout.xaxis.range;
    const scale = this.element.clientWidth / (right - left);
    const spacing = this.open ? (scale * this.open.radius) / Math.sqrt(this.members.length) : 0;
    const diameter = Math.max(5, Math.min(20, 0.8 * spacing));
    const markers = (points, pick, describe, marker) => ({
      x: points.map(({ x }) => x), y: points.map(({ y }) => y), mode: "markers", marker, hoverinfo: "text",
      customdata: points.map(pick), hovertext: points.map((point) => asPlotlyText(shortened(describe(point), 120))),
    });
    const central = ({ community }) => nodes[members[starts[community]]];
    const isChosen = ({ node }) => node === this.chosenNode;
    const targets = markers(
      this.closed,
      ({ community }) => [community],
      (disc) => `Community ${names[disc.community]}: ${count(starts[disc.community + 1] - starts[disc.community], "member")} around ${central(disc)}`,
      { size: this.closed.map(({ radius }) => 2 * radius * scale), opacity: 0 },
    );
    const dots = markers(
      this.members,
      ({ node }) => [this.open.community, node],
      ({ node }) => `${nodes[node]}: ${count(degrees[node], "neighbour")}`,
      {
        size: this.members.map((member) => diameter + 7 * isChosen(member)), opacity: 1,
        color: this.members.map((member) => tint(this.open.color, isChosen(member) || spacing >= 16 ? 1 : 0.5)),
        line: {
          color: this.members.map((member) => (isChosen(member) ? "#000" : "#fff")),
          width: this.members.map((member) => (isChosen(member) ? 3 : 1)),
        },
      },
    );
    const mostLabels = this.open ? (spacing < 16 ? 20 : 80) : Infinity;
    const labels = this.labelTrace(scale, mostLabels, [
      ...[...this.members.filter(isChosen), ...this.members].flatMap((member) => [1, -1].map((side) => ({
        owner: member, x: member.x, y: member.y + (side * (diameter / 2 + 8 + 4 * isChosen(member))) / scale,
        rows: [shortened(nodes[member.node], 28)],
      }))),
      ...this.closed.filter(({ radius }) => radius * scale > 7).map((disc) => ({
        owner: disc, x: disc.x, y: disc.y,
        // A member that is named by a number would read as a size.
        rows: [names[disc.community], ...(disc.radius * scale > 24 && isNaN(central(disc)) ? [central(disc)] : [])]
          .map((row) => shortened(row, Math.max(4, Math.floor((disc.radius * scale) / 3.4)))),
      })),
    ]);
    return Plotly.react(this.element, [...this.backdrop, targets, dots, labels], this.layout, {
      scrollZoom: true, responsive: true, displaylogo: false, doubleClick: false, showTips: false,
      displayModeBar: true, modeBarButtons: [["zoomIn2d", "zoomOut2d", "toImage"]],
    });
  }

  // Keeps each owner's first label that is in view and covers no earlier one.
  labelTrace(scale, most, candidates) {
    const within = (value, [low, high]) => low < value && value < high;
    const kept = [];
    const chosen = this.members.filter(({ node }) => node === this.chosenNode);
    const covers = (label, dot) =>
      dot !== label.owner && scale * Math.abs(dot.x - label.x) < label.width / 2 + 8 && scale * Math.abs(dot.y - label.y) < LINE_HEIGHT;
    for (const label of candidates) {
      if (kept.length === most) break;
      if (!within(label.x, this.layout.xaxis.range) || !within(label.y, this.layout.yaxis.range)) continue;
      label.width = Math.max(...label.rows.map((row) => this.ruler.measureText(row).width)) + 4;
      const collides = (other) => other.owner === label.owner ||
        2 * scale * Math.abs(other.x - label.x) < other.width + label.width &&
        2 * scale * Math.abs(other.y - label.y) < LINE_HEIGHT * (other.rows.length + label.rows.length);
      if (!kept.some(collides) && !chosen.some((dot) => covers(label, dot))) kept.push(label);
    }
    return {
      x: kept.map(({ x }) => x), y: kept.map(({ y }) => y), mode: "text", hoverinfo: "skip",
      text: kept.map(({ rows }) => rows.map(asPlotlyText).join("<br>")),
      textfont: { shadow: this.open ? "0 0 2px #fff, 0 0 2px #fff, 0 0 3px #fff" : "none" },
    };
  }

  caption(isOffMap) {
    const { map, starts, edges } = this.data;
    const part = (drawn, all, words) => (drawn < all ? words(drawn.toLocaleString("en"), all.toLocaleString("en")) : "");
    if (!this.open) {
      return [
        "A disc's area shows a community's size, and a line's width how strongly two are connected.",
        "Click a disc to open it; scroll to zoom and drag to move.",
        map.note,
        part(map.links.length, map.nLinks, (drawn, all) => `Lines: each community's strongest, ${drawn} of ${all}.`),
      ].join(" ");
    }
    const { community } = this.open;
    return [
      isOffMap ? "This community is too small for the map, so it is shown alone." : "",
      "Lines are the connections inside this community. Zoom in for more names.",
      part(this.members.length, starts[community + 1] - starts[community],
        (drawn, all) => `Drawn: the ${drawn} most central of its ${all} members.`),
      part(edges.starts[community + 1] - edges.starts[community], edges.counts[community],
        (drawn, all) => `Lines: a random ${drawn} of the ${all} among them.`),
    ].join(" ");
  }
}
