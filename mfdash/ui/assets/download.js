// Fetches the file first, so that the button can show that it is busy, and say why if the server refuses.
async function save(url, name) {
  const response = await fetch(url).catch(() => {
    throw new Error("The server can't be reached.");
  });
  if (!response.ok) {
    const isOurs = response.headers.get("content-type")?.startsWith("text/plain");
    throw new Error(isOurs ? await response.text() : `The download failed (error ${response.status}).`);
  }
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export default function ({ data, parentElement }) {
  const button = parentElement.querySelector("button");
  const problem = parentElement.querySelector("[role=alert]");
  button.querySelector("span").textContent = data.label;
  Object.assign(button, { className: data.type, title: data.help ?? "", disabled: data.disabled });
  button.onclick = () => {
    if (button.ariaBusy === "true") return;
    button.ariaBusy = "true";
    problem.textContent = "";
    save(data.url, data.name)
      .catch((error) => (problem.textContent = error.message))
      .finally(() => (button.ariaBusy = "false"));
  };
}
