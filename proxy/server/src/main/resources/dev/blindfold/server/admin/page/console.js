// Whatever comes from the proxy enters the page as a text node, through element() or replaceChildren().

const byId = (id) => document.getElementById(id);

const ROUTES = {
  RELAYED: "The database ran it as written: it uses no encrypted column.",
  REWRITTEN: "The database did all the work, on ciphertext.",
  FINISHED: "Finished by the proxy",
  COMMAND: "The proxy ran it in steps of its own.",
};

// Only in memory, so a reload logs out.
let token = null;

// Whose SQL is in the box. It outlasts a login that has ended by itself.
let author = null;

// What a call rejects with when the login that made it is over.
const OUTDATED = Symbol("outdated");

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

const note = (text) => (text ? element("p", "note", text) : "");
const value = (text) => (text === null ? element("i", "null", "NULL") : text);
const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

function problem({ state, message, detail, hint }, className = "problem") {
  const coded = state && state !== "00000";
  return element("div", className, element("p", "", coded ? `${message} (${state})` : message), note(detail), note(hint));
}

// A table that is too wide for its place shows each row as a list, so that no value is out of sight.
function fit(table) {
  table.classList.remove("stacked");
  table.classList.toggle("stacked", table.offsetWidth > table.parentElement.clientWidth);
}

const fitAll = () => document.querySelectorAll("table.fitted").forEach(fit);

function grid({ columns, rows, more }, marked = false) {
  const headings = columns.map(({ name, ciphertext }) => (marked ? `${name} (${ciphertext ? "ciphertext" : "plain"})` : name));
  const cell = (text, index) => {
    const made = element("td", columns[index]?.ciphertext ? "cipher" : "", value(text));
    made.dataset.heading = headings[index] ?? "";
    return made;
  };
  return element(
    "div",
    "step",
    note(`${more ? "Only the first " : ""}${count(rows.length, "row")}`),
    element(
      "table",
      "values fitted",
      element("thead", "", element("tr", "", ...headings.map((heading) => element("th", "", heading)))),
      element("tbody", "", ...rows.map((cells) => element("tr", "", ...cells.map(cell)))),
    ),
  );
}

function statement({ sql, parameters }) {
  const rows = parameters.map((text, index) => element("tr", "", element("td", "", `$${index + 1}`), element("td", "", value(text))));
  return element("div", "step", element("pre", "", sql), element("table", "values parameters", ...rows));
}

// Rejects with a problem, or with OUTDATED.
async function call(path, body = {}) {
  const asker = token;
  const response = await fetch(`console/${path}`, {
    method: "POST",
    headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
    body: JSON.stringify(body),
  }).catch(() => null);
  const answer = await response?.json().catch(() => ({
    message: response.status === 413 ? "The statement is too long." : `The proxy answered ${response.status}.`,
  }));
  if (asker !== token) {
    throw OUTDATED;
  }
  if (response?.status === 401 && token) {
    leave();
    byId("login-problem").replaceChildren(problem(answer));
    throw OUTDATED;
  }
  return response?.ok ? answer : Promise.reject(answer ?? { message: "The proxy does not answer." });
}

// Runs work for one part of the page, which shows that it is busy. A failure leaves what the part showed.
async function attempt(part, buttons, doing, work) {
  const asker = token;
  const busy = (yes) => {
    buttons.forEach((button) => (byId(button).disabled = yes));
    byId(`${part}-status`).textContent = yes ? doing : "";
  };
  clear(`${part}-problem`);
  busy(true);
  try {
    await work();
    fitAll();
  } catch (failure) {
    if (failure !== OUTDATED) {
      byId(`${part}-problem`).replaceChildren(problem(failure));
    }
  } finally {
    if (asker === token) {
      busy(false);
    }
  }
}

function clear(...panes) {
  panes.forEach((pane) => byId(pane).replaceChildren());
}

function clearTrace() {
  clear("answer", "notices", "plan", "sent", "returned", "own");
  byId("sides").hidden = true;
}

function show(user) {
  byId("who").textContent = user ?? "";
  byId("login").hidden = user !== null;
  byId("console").hidden = byId("logout").hidden = user === null;
  byId("result").hidden = true;
  clearTrace();
  clear("columns", "policy", "login-problem");
  ["answer", "columns", "policy"].forEach((part) => clear(`${part}-status`, `${part}-problem`));
  document.querySelectorAll("button").forEach((button) => (button.disabled = false));
}

function leave() {
  token = null;
  show(null);
}

function ago(seconds) {
  const minutes = Math.floor(seconds / 60);
  return minutes < 1 ? "just now" : `${minutes < 120 ? count(minutes, "minute") : count(Math.floor(minutes / 60), "hour")} ago`;
}

function event({ refused, what, hint, count: times, secondsAgo }) {
  const verb = refused ? "Refused" : "Finished by the proxy";
  return element(
    "div",
    refused ? "event refused" : "event",
    element("p", "", `${verb} ${count(times, "time")}, last ${ago(secondsAgo)}: ${what}`),
    note(hint),
  );
}

function column(it) {
  return element(
    "div",
    "column",
    element("p", "", element("code", "", it.name), element("small", "", it.type), element("code", "label", it.label)),
    ...it.warnings.map((warning) => element("p", "warning", `Warning: ${warning}`)),
    note(it.values && `Values: ${it.values}`),
    note(`The database learns: ${it.reveals.join("; ")}`),
    note(it.sharers.length > 0 && `Shares its key with ${it.sharers.join(", ")}`),
    ...it.lately.map(event),
  );
}

function showColumns(path, doing) {
  return attempt("columns", ["refresh", "count"], doing, async () => {
    const columns = await call(path);
    byId("columns").replaceChildren(...(columns.length > 0 ? columns.map(column) : [note("No column is encrypted yet.")]));
  });
}

function showTrace(trace) {
  const work = trace.exchanges.filter((exchange) => !exchange.own);
  const own = trace.exchanges.filter((exchange) => exchange.own);
  if (trace.problem) {
    byId("answer-problem").replaceChildren(problem(trace.problem));
  } else {
    byId("answer").replaceChildren(trace.answer.columns.length > 0 ? grid(trace.answer) : note(trace.tag));
  }
  byId("notices").replaceChildren(...trace.notices.map((notice) => problem(notice, "warning")));
  if (trace.plan && !trace.problem) {
    const { route, reason, hint, nodes } = trace.plan;
    byId("plan").replaceChildren(
      element("p", "", route === "FINISHED" ? `${ROUTES[route]}${reason ? `: ${reason}` : ""}.` : ROUTES[route]),
      note(hint),
      nodes.length > 0 ? element("pre", "", nodes.join("\n")) : "",
    );
  }
  byId("sides").hidden = work.length === 0;
  byId("sent").replaceChildren(...work.map(statement));
  byId("returned").replaceChildren(...work.map((exchange) => grid(exchange.returned, true)));
  if (own.length > 0) {
    const list = element(
      "details",
      "",
      element("summary", "", `The proxy's own statements, such as catalog look-ups: ${own.length}`),
      ...own.map((exchange) => element("div", "card pane", statement(exchange), grid(exchange.returned))),
      note(trace.unlisted > 0 && `${trace.unlisted} more statements are not listed.`),
    );
    list.addEventListener("toggle", fitAll);
    byId("own").replaceChildren(list);
  }
}

function section({ title, items }) {
  return element(
    "div",
    "",
    element("h3", "", `${title} (${items.length})`),
    element("ul", "", ...items.map(([first, ...rest]) => element("li", "", first, ...rest.map(note)))),
  );
}

function showPolicy(path, doing, render) {
  return attempt("policy", ["advise", "rehearse"], doing, async () => {
    clear("policy");
    byId("policy").replaceChildren(...render(await call(path)));
  });
}

byId("login").addEventListener("submit", async (submitted) => {
  submitted.preventDefault();
  const [user, password] = [byId("user").value, byId("password").value];
  const button = submitted.target.querySelector("button");
  byId("password").value = "";
  clear("login-problem");
  button.disabled = true;
  try {
    token = (await call("login", { user, password })).token;
  } catch (failure) {
    byId("login-problem").replaceChildren(problem(failure));
    button.disabled = false;
    return;
  }
  if (author !== user) {
    byId("sql").value = "";
  }
  author = user;
  show(user);
  byId("sql").focus();
  await showColumns("columns", "Loading…");
});

byId("logout").addEventListener("click", () => {
  // The page forgets the token whether or not the proxy hears of it.
  call("logout").catch(() => {});
  byId("sql").value = "";
  leave();
});

byId("refresh").addEventListener("click", () => showColumns("columns", "Loading…"));
byId("count").addEventListener("click", () => showColumns("audit", "Counting…"));

byId("advise").addEventListener("click", () =>
  showPolicy("advice", "Reading the schema and the workload…", ({ text }) => [element("pre", "", text)]),
);

byId("rehearse").addEventListener("click", () =>
  showPolicy("plan", "Planning…", ({ summary, blocked, sections }) => [
    element("p", blocked ? "problem" : "", summary),
    ...sections.map(section),
  ]),
);

byId("query").addEventListener("submit", (submitted) => {
  submitted.preventDefault();
  clearTrace();
  byId("result").hidden = false;
  attempt("answer", ["run"], "Running…", async () => showTrace(await call("query", { sql: byId("sql").value })));
});

byId("sql").addEventListener("keydown", (pressed) => {
  if (pressed.key === "Enter" && (pressed.ctrlKey || pressed.metaKey)) {
    byId("run").click();
  }
});

window.addEventListener("resize", fitAll);
