(() => {
  // A canvas turns any spelling of a colour into bytes.
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const bytes = (colour) => {
    pen.clearRect(0, 0, 1, 1);
    pen.fillStyle = colour;
    pen.fillRect(0, 0, 1, 1);
    return [...pen.getImageData(0, 0, 1, 1).data];
  };
  const linear = (part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4);
  const luminance = (colour) => {
    const [red, green, blue] = colour.map((byte) => linear(byte / 255));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  };
  const ground = (element) => {
    const colour = bytes(getComputedStyle(element).backgroundColor);
    return colour[3] > 0 ? colour : ground(element.parentElement);
  };
  const judge = (element) => {
    const pair = [bytes(getComputedStyle(element).color), ground(element)].map(luminance);
    const ratio = (Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05);
    return { ratio, text: element.textContent };
  };
  const hasText = (element) => [...element.childNodes].some((child) => child.data?.trim());
  const shown = [...document.body.querySelectorAll("*")].filter((it) => it.checkVisibility());
  return shown.filter(hasText).map(judge).sort((a, b) => a.ratio - b.ratio)[0];
})()
