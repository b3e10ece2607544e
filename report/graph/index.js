// The script of the index of dumps: it shows the last one, and steps with the arrow keys.

const links = [...document.links];
let current = links.length - 1;

links.forEach((link, index) =>
  link.addEventListener('click', () => {
    links[current].removeAttribute('aria-current');
    link.setAttribute('aria-current', 'true');
    link.focus();
    current = index;
  }),
);

addEventListener('keydown', (event) => {
  const step = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1 }[event.key];
  if (!step) return;
  event.preventDefault();
  links[current + step]?.click();
});

links[current]?.click();
