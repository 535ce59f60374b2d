// The voting page. Study text reaches the document only through `textContent`.

const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const { rules, cards } = data;
const keeper = data.votes_file ? await inBrowser(data) : onServer(data);
const answers = new Map(keeper.answers.map((answer) => [answer.item, answer]));
const questions = [...document.querySelectorAll(".question")];
const END = cards.length + 1;

let consented = keeper.consented;
let welcoming = !consented;
let position, row, since;

const answerTo = (item) => answers.get(item) ?? { item, choices: {}, reason: "", seconds: 0 };
const allChosen = (answer) => Object.keys(answer.choices).length === rules.criteria.length;
const complete = (answer) => allChosen(answer) && (answer.reason !== "" || !rules.reason_required);
const nextOpen = (after) => cards.find(({ item }) => item > after && !complete(answerTo(item)))?.item ?? END;
const voting = () => !welcoming && position < END;
const typing = () => document.activeElement === $("reason");

function go(item) {
  position = Math.min(Math.max(item, 1), END);
  const { choices, reason } = answerTo(position);
  row = Math.max(rules.criteria.findIndex(({ name }) => !Object.hasOwn(choices, name)), 0);
  since = performance.now();
  $("reason").value = reason;
  draw();
  if (voting()) drawCard(cards[position - 1]);
  else if (welcoming) $("agree").focus({ preventScroll: true });
  else ($("revisit").hidden ? $("save") : $("revisit"))?.focus();
}

function drawCard(card) {
  $("place").textContent = `Item ${position} of ${cards.length}`;
  $("turns").replaceChildren(
    ...card.turns.map((turn) => Object.assign(document.createElement("li"), { textContent: turn, dir: "auto" })),
  );
  $("turns").scrollTop = $("turns").scrollHeight;
  $("reply-a").textContent = card.reply_a;
  $("reply-b").textContent = card.reply_b;
  if (!typing()) $("place").focus();
}

function draw() {
  const done = [...answers.values()].filter(complete).length;
  const left = cards.length - done;
  $("count").textContent = `${done} of ${cards.length} done`;
  Object.assign($("progress"), { max: cards.length, value: done });
  $("welcome").hidden = !welcoming;
  $("moves").hidden = welcoming;
  $("card").hidden = $("skip").hidden = $("explain").hidden = !voting();
  $("end").hidden = welcoming || voting();
  $("agree").textContent = consented ? "Carry on" : "I agree, and want to start";
  $("back").disabled = position === 1;
  $("skip").firstChild.textContent = complete(answerTo(position)) ? "Next" : "Skip";
  $("end-title").textContent = left ? "You have reached the end" : "All done. Thank you!";
  $("end-text").textContent = left ? `Items that you skipped: ${left}.` : "You have answered every item.";
  $("revisit").hidden = !left;
  $("save")?.classList.toggle("primary", !voting());
  questions.forEach((question, index) => {
    question.ariaCurrent = index === row;
    for (const button of question.querySelectorAll("button")) {
      button.ariaPressed = answerTo(position).choices[rules.criteria[index].name] === button.dataset.choice;
    }
  });
}

function tell(message, problem = false) {
  $("status").textContent = message;
  $("status").classList.toggle("problem", problem);
}

async function save(changes) {
  const now = performance.now();
  const before = answerTo(position);
  const reason = $("reason").value.trim();
  const answer = { ...before, reason, ...changes, seconds: before.seconds + (now - since) / 1000 };
  tell("Saving…");
  await keeper.keep(answer);
  answers.set(position, answer);
  since = now;
  tell(Object.keys(answer.choices).length ? `✓ Saved item ${position}` : "");
  return answer;
}

async function choose(index, choice) {
  const before = answerTo(position);
  $("reason").blur(); // a tap on a button leaves the focus where it was, in some browsers
  const answer = await save({ choices: { ...before.choices, [rules.criteria[index].name]: choice } });
  if (complete(answer) && (!complete(before) || index === questions.length - 1)) return go(nextOpen(position));
  row = (index + 1) % questions.length;
  draw();
  if (allChosen(answer) && !complete(answer)) $("reason").focus();
}

async function saveReason() {
  if (voting() && $("reason").value.trim() !== answerTo(position).reason) await save({});
}

// Actions wait for the save before them. One that was meant for an earlier card is dropped, so that
// an impatient second press never votes on a card that nobody has read.
let pending = Promise.resolve();
function act(action) {
  const meantFor = position;
  pending = pending
    .then(() => position === meantFor && action())
    .catch((error) => tell(`Not saved. ${error.message}`, true));
}

async function leaveFor(item) {
  await saveReason();
  $("reason").blur();
  go(item);
}

function moveRow(step) {
  row = (row + step + questions.length) % questions.length;
  draw();
}

const clicks = {
  async agree() {
    if (!consented) await keeper.consent();
    [consented, welcoming] = [true, false];
    go(position);
  },
  async help() {
    await saveReason();
    welcoming = true;
    go(position);
  },
  async save() {
    await saveReason();
    tell(`✓ Look for ${keeper.download()} among your downloads.`);
  },
  back: () => leaveFor(position - 1),
  skip: () => leaveFor(position + 1),
  revisit: () => go(nextOpen(0)),
  explain: () => $("reason").focus(),
};
for (const [id, action] of Object.entries(clicks)) $(id)?.addEventListener("click", () => act(action));

const keys = { arrowleft: clicks.back, "?": clicks.help };
const cardKeys = {
  arrowright: clicks.skip,
  s: clicks.skip,
  arrowup: () => moveRow(-1),
  arrowdown: () => moveRow(1),
};
questions.forEach((question, index) => {
  for (const button of question.querySelectorAll("button")) {
    // The second click of a double click would land on the next card.
    button.addEventListener("click", ({ detail }) => detail < 2 && act(() => choose(index, button.dataset.choice)));
    cardKeys[button.getAttribute("aria-keyshortcuts")] = () => choose(row, button.dataset.choice);
  }
});

document.addEventListener("keydown", (event) => {
  if (welcoming || event.repeat || event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  if (typing()) {
    if (key === "enter" || key === "escape") act(finishReason);
  } else if (key === "r") {
    event.preventDefault();
    clicks.explain(); // without waiting, or the first letters of the reason would be votes
  } else if (event.target !== $("turns") || !/^arrow(up|down)$/.test(key)) {
    const action = keys[key] ?? (voting() && cardKeys[key]);
    if (!action) return;
    event.preventDefault();
    act(() => typing() || action());
  }
});

async function finishReason() {
  const wasComplete = complete(answerTo(position));
  await saveReason();
  $("place").focus({ preventScroll: true });
  if (complete(answerTo(position)) && !wasComplete) go(nextOpen(position));
}

const resumed = nextOpen(Math.max(1, ...answers.keys()) - 1);
go(resumed < END ? resumed : nextOpen(0));
