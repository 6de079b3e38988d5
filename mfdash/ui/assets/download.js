// Gets the whole file first, so that the button can show that it is busy, and say why if the server refuses.
async function fetched(url) {
  const response = await fetch(url).catch(() => {
    throw new Error("The server can't be reached.");
  });
  if (!response.ok) {
    const isOurs = response.headers.get("content-type")?.startsWith("text/plain");
    throw new Error(isOurs ? await response.text() : `The download failed (error ${response.status}).`);
  }
  return response.blob();
}

// Where the server has no route for downloads, the file comes in the data of a later drawing of the button.
async function replied(button, setStateValue) {
  const asked = Date.now();
  const { file, problem } = await new Promise((resolve) => {
    button.onreply = (reply) => reply.to === asked && resolve(reply);
    setStateValue("asked", asked);
  });
  setStateValue("asked", null);
  if (problem) throw new Error(problem);
  return (await fetch(`data:application/octet-stream;base64,${file}`)).blob();
}

function save(blob, name) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export default function ({ data, parentElement, setStateValue }) {
  const button = parentElement.querySelector("button");
  const problem = parentElement.querySelector("[role=alert]");
  button.querySelector("span").textContent = data.label;
  Object.assign(button, { className: data.type, title: data.help ?? "", disabled: data.disabled });
  if (data.reply) button.onreply?.(data.reply);
  button.onclick = () => {
    if (button.ariaBusy === "true") return;
    button.ariaBusy = "true";
    problem.textContent = "";
    (data.url ? fetched(data.url) : replied(button, setStateValue))
      .then((blob) => save(blob, data.name))
      .catch((error) => (problem.textContent = error.message))
      .finally(() => (button.ariaBusy = "false"));
  };
}
