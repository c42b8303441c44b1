// Ids, titles and tags are users' text. They reach the page as text nodes only.

const REFRESH_MS = 2000;
const RECENT_SECONDS = 60;
const CHART = { width: 340, height: 130, left: 48, top: 8, bottom: 110 };

const find = (selector) => document.querySelector(selector);
const number = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });
const count = (value) => value.toLocaleString("en");
const percent = (share) => `${number(100 * share)}%`;
const milliseconds = (seconds) => `${number(1000 * seconds)} ms`;
const sum = (samples, name) => samples.reduce((total, sample) => total + sample[name], 0);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes, ...children) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// A JavaScript number would round a long numeric id.
const exactIds = (name, value, context) =>
  (name === "item" && context?.source && typeof value === "number" ? context.source : value);

async function call(path, body) {
  const key = sessionStorage.getItem("key");
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: key ? { authorization: `Bearer ${key}` } : {},
    body: body && JSON.stringify(body),
  });
  const answer = JSON.parse(await response.text(), exactIds);
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}

function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * [1, 2, 4, 6, 8, 10].find((step) => step * unit >= value);
}

// `lines` are lists with one value a sample; null leaves a gap.
function draw(id, figure, history, lines, label, fullScale) {
  const { width, height, left, top, bottom } = CHART;
  const most = fullScale ?? roundUp(Math.max(...lines.flat(), 0) || 1);
  const [first, last] = [history[0]?.time ?? 0, history.at(-1)?.time ?? 0];
  const x = (at) => left + ((width - left - 2) * (history[at].time - first)) / (last - first || 1);
  const y = (value) => bottom - ((bottom - top) * value) / most;
  const grid = [0, most / 2, most].flatMap((value) => [
    svg("line", { x1: left, x2: width, y1: y(value), y2: y(value) }),
    svg("text", { x: left - 6, y: y(value) + 4, "text-anchor": "end" }, label(value)),
  ]);
  const clock = (time, place, anchor) =>
    svg("text", { x: place, y: height - 3, "text-anchor": anchor },
      time ? new Date(1000 * time).toLocaleTimeString() : "");
  const paths = lines.map((values, line) => {
    const steps = values.map((value, at) =>
      value === null ? "" : `${(values[at - 1] ?? null) === null ? "M" : "L"}${x(at)} ${y(value)}h0`);
    return svg("path", { class: ["first", "second"][line], d: steps.join("") });
  });
  const chart = find(`#${id} svg`);
  chart.setAttribute("viewBox", `0 0 ${width} ${height}`);
  chart.replaceChildren(...grid, clock(first, left, "start"), clock(last, width, "end"),
    ...paths.reverse());
  find(`#${id} .figure`).textContent = figure;
}

function drawCharts(history) {
  const upTo = (end) =>
    history.filter(({ time }) => time <= end.time && time > end.time - RECENT_SECONDS);
  const hitRate = (samples) => {
    const settled = sum(samples, "hits") + sum(samples, "misses");
    return settled ? sum(samples, "hits") / settled : null;
  };
  const recent = history.length ? upTo(history.at(-1)) : [];
  const rates = (name) => history.map((sample) => sample[name] / sample.seconds);
  const clicks = sum(recent, "clicks") / (sum(recent, "seconds") || 1);
  draw("traffic", `${number(clicks)} clicks/s`, history, [rates("clicks"), rates("lists")],
    (rate) => `${number(rate)}/s`);
  const p99 = recent.findLast((sample) => sample.p99 !== null)?.p99;
  draw("latency", p99 ? `p99 under ${milliseconds(p99)}` : "–", history,
    ["p99", "p50"].map((name) => history.map((sample) => sample[name])), milliseconds);
  const hits = hitRate(recent);
  draw("hits", hits === null ? "–" : percent(hits), history,
    [history.map((sample) => hitRate(upTo(sample)))], percent, 1);
}

// The session being tried. An id that was picked may hold a comma, so the list is kept apart.
let session = [];

function itemButton({ item, title }) {
  const button = html("button", { type: "button", class: "item" }, title || `${item}`);
  if (title) button.append(" ", html("small", {}, `${item}`));
  button.onclick = () => {
    session.push(`${item}`);
    find("#items").value = session.join(", ");
    recommend();
  };
  return button;
}

function fillTable(id, rows) {
  find(`#${id} tbody`).replaceChildren(...rows.map((cells) => html("tr", {}, ...cells)));
  find(`#${id}`).hidden = rows.length === 0;
}

async function recommend() {
  let reasons = [];
  try {
    ({ reasons } = await call("v1/recommend", { items: session, explain: true }));
    find("#verdict").textContent = reasons.length ? "" : "There is nothing to recommend yet.";
  } catch (error) {
    find("#verdict").textContent = error.message;
  }
  fillTable("reasons", reasons.map((reason) => [
    html("td", {}, itemButton(reason)),
    html("td", { class: "text" }, reason.why),
    html("td", {}, number(reason.score)),
  ]));
}

let shownTrending;

function show({ model, simulated, journal, history, trending, tags }) {
  find("#summary").textContent = `${model.model} · ${count(model.clicks)} clicks · `
    + `${count(model.sessions)} sessions · ${count(model.items)} items · journal: ${journal}`;
  find("#simulated").hidden = !simulated;
  drawCharts(history);
  if (JSON.stringify(trending) !== shownTrending) { // or a button would lose the focus
    shownTrending = JSON.stringify(trending);
    find("#trending").replaceChildren(...trending.map((item) => html("li", {}, itemButton(item))));
  }
  fillTable("tags", Object.entries(tags).map(([tag, { lists, clicks }]) =>
    [tag, count(lists), count(clicks), lists ? percent(clicks / lists) : "–"]
      .map((text) => html("td", {}, text))));
}

async function refresh() {
  let problem = "";
  let locked = false;
  try {
    const status = await call("v1/status");
    show(status);
    find("#main").hidden = false;
    if (status.problem) {
      problem = `Clicks are refused (${count(status.refused)} so far): ${status.problem}`;
    }
  } catch (error) {
    const hasKey = Boolean(sessionStorage.getItem("key"));
    locked = error.status === 401 || (hasKey && error.status !== undefined);
    if (locked) problem = hasKey ? "That is not the admin key." : "";
    else problem = error.status ? error.message : "The server does not answer.";
  }
  find("#login").hidden = !locked;
  find("#problem").textContent = problem;
  find("#problem").hidden = !problem;
}

find("#login").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.setItem("key", find("#key").value.replace(/[^!-~]/g, ""));
  refresh();
};
find("#items").oninput = ({ target }) => {
  session = target.value.split(",").map((item) => item.trim()).filter(Boolean);
};
find("#try").onsubmit = (event) => {
  event.preventDefault();
  recommend();
};
find("#try").onreset = () => {
  session = [];
  find("#verdict").textContent = "";
  fillTable("reasons", []);
};

refresh();
setInterval(refresh, REFRESH_MS);
