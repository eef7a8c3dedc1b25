// A figure as a file of its printed size, for the export dialog and for `write_figure` alike.
// A sheet is defined in dashboard/exports/figures.py.
(() => {
  const DOTS_PER_MM = 600 / 25.4;
  const asAddress = (svg) => `data:image/svg+xml;charset=utf-8,${encodeURIComponent(svg)}`;
  const loaded = new Set();

  // Text is measured in its font, so the page must have that first.
  async function load({ family, weight, source }) {
    if (loaded.has(family + weight)) return;
    document.fonts.add(await new FontFace(family, source, { weight }).load());
    loaded.add(family + weight);
  }

  async function svg({ figure, width_mm, height_mm, fonts }) {
    await Promise.all(fonts.map(load));
    const { width, height } = figure.layout;
    const text = await Plotly.toImage(figure, { format: "svg", width, height, imageDataOnly: true });
    const image = new DOMParser().parseFromString(text, "image/svg+xml").documentElement;
    image.setAttribute("viewBox", `0 0 ${width} ${height}`);
    image.setAttribute("width", `${width_mm}mm`);
    image.setAttribute("height", `${height_mm}mm`);
    const faces = image.ownerDocument.createElementNS(image.namespaceURI, "style");
    faces.textContent = fonts.map(({ family, weight, source }) => `@font-face{font-family:${family};font-weight:${weight};src:${source}}`).join("");
    image.prepend(faces);
    return new XMLSerializer().serializeToString(image);
  }

  async function png(sheet) {
    const image = Object.assign(new Image(), { src: asAddress(await svg(sheet)) });
    await image.decode();
    const [width, height] = [sheet.width_mm, sheet.height_mm].map((mm) => Math.round(mm * DOTS_PER_MM));
    const canvas = new OffscreenCanvas(width, height);
    canvas.getContext("2d", { alpha: false }).drawImage(image, 0, 0, width, height);
    const file = await canvas.convertToBlob();
    const HEADER_BYTES = 33;
    return new Blob([file.slice(0, HEADER_BYTES), RESOLUTION, file.slice(HEADER_BYTES)], { type: file.type });
  }

  // PNG's pHYs chunk, which a canvas leaves out: 23,622 dots a metre both ways (600 an inch), and its checksum.
  const RESOLUTION = Uint8Array.from("000000097048597300005c4600005c460114944341".match(/../g), (pair) => parseInt(pair, 16));

  window.spikelensPrinting = { svg, png, asAddress };
})();
