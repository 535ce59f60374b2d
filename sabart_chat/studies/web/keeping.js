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

// IndexedDB, because Chromium now and then gives a file:// page an empty localStorage that it does not keep.
async function inBrowser(data) {
  const settled = (source, success) =>
    new Promise((resolve, reject) => {
      source[success] = () => resolve(source.result);
      source.onerror = source.onabort = reject;
    });
  let database, kept;
  try {
    const opening = indexedDB.open(data.votes_file.token);
    opening.onupgradeneeded = () => opening.result.createObjectStore("kept", { keyPath: "name" });
    database = await settled(opening, "onsuccess");
    const records = await settled(database.transaction("kept").objectStore("kept").getAll(), "onsuccess");
    kept = new Map(records.map(({ name, value }) => [name, value]));
  } catch {
    kept = new Map(); // storage is switched off, which the first write reports
  }
  const read = (name) => kept.get(name);
  async function write(name, value) {
    try {
      const transaction = database.transaction("kept", "readwrite", { durability: "strict" });
      transaction.objectStore("kept").put({ name, value });
      await settled(transaction, "oncomplete");
    } catch {
      throw new Error("This browser cannot keep your answers. Please open the file in another one.");
    }
    kept.set(name, structuredClone(value));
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
