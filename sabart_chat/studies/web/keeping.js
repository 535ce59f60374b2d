// Where answers are kept. Each `keep` and `consent` settles only once the answer is safe, or throws.

function onServer(data) {
  async function post(path, body) {
    const request = { method: "POST", body: JSON.stringify(body), signal: AbortSignal.timeout(40_000) };
    const response = await fetch(`${location.pathname}/${path}`, request).catch(() => {
      throw new Error("The study cannot be reached. Check your connection and try again.");
    });
    if (!response.ok) throw new Error(await response.text());
  }
  return {
    answers: data.answers,
    consented: data.consented,
    consent: () => post("consent", {}),
    keep: (answer) => post("answer", answer),
  };
}

function inBrowser(data) {
  const key = (name) => `${data.votes_file.token}/${name}`;
  function read(name) {
    try {
      return JSON.parse(localStorage.getItem(key(name)));
    } catch {
      return null; // storage is switched off, which the first write reports
    }
  }
  async function write(name, value) {
    try {
      localStorage.setItem(key(name), JSON.stringify(value));
    } catch {
      throw new Error("This browser cannot keep your answers. Please open the file in another one.");
    }
  }
  function answers() {
    const sent = new Map(data.answers.map((answer) => [answer.item, answer]));
    return data.cards.map(({ item }) => read(item) ?? sent.get(item)).filter(Boolean);
  }
  function download() {
    const text = JSON.stringify({ ...data.votes_file, answers: answers() }, null, 1);
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
    link.download = `votes-${data.pseudonym}.json`;
    link.click();
    return link.download;
  }
  return {
    answers: answers(),
    consented: data.consented || read("consented"),
    consent: () => write("consented", true),
    keep: (answer) => write(answer.item, answer),
    download,
  };
}
