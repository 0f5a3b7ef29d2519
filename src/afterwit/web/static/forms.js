// Keeps the place on the page through an action, and keeps a double click from being two actions.

const PLACE = "afterwit-place";

// The first click may already have loaded a page that has another button under the pointer.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button, a")) event.preventDefault();
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  // It names the row for a browser without scripts, and the jump there would undo the scrolling.
  form.removeAttribute("action");
  const row = form.closest("[data-row]")?.id;
  sessionStorage.setItem(PLACE, JSON.stringify({ path: location.pathname, top: scrollY, row }));
});

function returnToPlace() {
  const place = JSON.parse(sessionStorage.getItem(PLACE));
  sessionStorage.removeItem(PLACE);
  if (place?.path !== location.pathname || !document.querySelector(".just-done")) return;
  const unsaved = document.querySelector(".unsaved");
  if (unsaved) return unsaved.scrollIntoView({ block: "center" });
  scrollTo(0, place.top);
  // The row and not its button, so that a repeated Enter does nothing.
  const row = document.getElementById(place.row);
  row?.setAttribute("tabindex", "-1");
  row?.focus({ preventScroll: true });
}

returnToPlace();
