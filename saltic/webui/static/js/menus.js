// Menus and dialogs.

const openMenu = () => document.querySelector(".menu[open]");

function closeMenuUnlessItHolds(element) {
  if (!openMenu()?.contains(element)) openMenu()?.removeAttribute("open");
}

document.addEventListener("click", ({ target }) => {
  closeMenuUnlessItHolds(target);
  const opener = target.closest("[data-open]");
  if (opener) document.getElementById(opener.dataset.open).showModal();
});

document.addEventListener("keydown", ({ key }) => {
  const menu = openMenu();
  if (key !== "Escape" || !menu) return;
  menu.open = false;
  menu.querySelector("summary").focus();
});

document.addEventListener("focusin", ({ target }) => closeMenuUnlessItHolds(target));
addEventListener("pagehide", () => openMenu()?.removeAttribute("open"));

for (const dialog of document.querySelectorAll("dialog")) {
  dialog.addEventListener("pointerdown", ({ target, offsetX: x, offsetY: y }) => {
    const inside = x >= 0 && y >= 0 && x <= dialog.clientWidth && y <= dialog.clientHeight;
    if (target === dialog && !inside) dialog.close();
  });
}

document.querySelector(".side [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
