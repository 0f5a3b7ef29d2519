// Shortcuts only. Everything on the page works without them.

// Move the focus to the next row (1) or the previous one (-1).
function moveFocus(step) {
  const rows = [...document.querySelectorAll("[data-row]")];
  const current = rows.findIndex((row) => row.contains(document.activeElement));
  const next = Math.max(0, Math.min(rows.length - 1, current + step));
  rows[next]?.querySelector("a, button, summary")?.focus();
}

function elementWithShortcut(key) {
  const elements = [...document.querySelectorAll("[data-key]")];
  return elements.find((element) => element.dataset.key === key);
}

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input, textarea, select");
  const hasCommandKey = event.ctrlKey || event.metaKey;
  if (event.key === "Escape") event.target.blur?.();
  if (event.key === "Enter" && hasCommandKey) event.target.form?.querySelector("button").click();
  if (isTyping || hasCommandKey || event.altKey) return;

  const target = elementWithShortcut(event.key);
  if (target) {
    event.preventDefault();
    if (target.matches("a")) {
      target.click();
    } else {
      target.focus();
    }
  } else if (event.key === "j") {
    moveFocus(1);
  } else if (event.key === "k") {
    moveFocus(-1);
  }
});
