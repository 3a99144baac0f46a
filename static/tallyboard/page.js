// Conveniences. Every page works without them.

// An open menu closes on a click elsewhere, or on Escape.
const openMenus = () => document.querySelectorAll(".menu[open]");
addEventListener("click", (event) => {
  for (const menu of openMenus()) menu.open = menu.contains(event.target);
});
addEventListener("keydown", (event) => {
  if (event.key === "Escape") for (const menu of openMenus()) menu.open = false;
});

// <div id="x" data-refresh="URL" data-every="SECONDS"> takes the content of #x at that URL, again and again.
for (const region of document.querySelectorAll("[data-refresh]")) {
  setInterval(async () => {
    if (document.hidden || region.contains(document.activeElement)) return;
    // HX-Request marks a fragment, so a refresh is not counted as a pageview.
    const options = { headers: { "HX-Request": "true" } };
    const response = await fetch(region.dataset.refresh || location.href, options).catch(() => null);
    if (!response?.ok) return;
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById(region.id);
    if (!fresh) return;
    const wasOpen = [...region.querySelectorAll("details")].map((details) => details.open);
    fresh.querySelectorAll("details").forEach((details, index) => (details.open = wasOpen[index]));
    region.replaceChildren(...fresh.childNodes);
    dispatchEvent(new Event("tallyboard:refreshed"));
  }, 1000 * (region.dataset.every || 10));
}
