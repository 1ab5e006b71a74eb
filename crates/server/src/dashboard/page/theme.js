// Not a module, so that it runs before the first paint and the wrong theme never flashes.
{
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const systemTheme = () => (system.matches ? "dark" : "light");
  const otherTheme = () => ((root.dataset.theme || systemTheme()) === "dark" ? "light" : "dark");

  // Storage may be forbidden, and then a choice lasts as long as the page.
  const withStorage = (use) => {
    try {
      return use(localStorage);
    } catch {
      return null;
    }
  };

  root.dataset.theme = withStorage((storage) => storage.getItem("theme")) ?? "";

  addEventListener("DOMContentLoaded", () => {
    const button = document.getElementById("theme");
    const label = () => {
      button.textContent = otherTheme() === "dark" ? "Dark" : "Light";
      button.ariaLabel = `${button.textContent} theme`;
    };
    button.addEventListener("click", () => {
      // Choosing the system's own theme goes back to following the system.
      root.dataset.theme = otherTheme() === systemTheme() ? "" : otherTheme();
      withStorage((storage) => storage.setItem("theme", root.dataset.theme));
      label();
    });
    system.addEventListener("change", label);
    label();
  });
}
