// Rolldown settings for `jco componentize`.
import { SourceMap } from "node:module";
import { basename } from "node:path";

/** Appends where each line of the bundle came from, so that errors can name the author's own line. */
const lineTable = {
  name: "wasmhook-line-table",
  generateBundle(_options, bundle) {
    for (const chunk of Object.values(bundle).filter((chunk) => chunk.map)) {
      const map = new SourceMap(JSON.parse(chunk.map.toString()));
      const places = chunk.code.split("\n").map((line, index) => {
        const { generatedLine, originalSource, originalLine } = map.findEntry(index, line.length);
        const own = generatedLine === index && originalSource && !/(^|\/)sdk\//.test(originalSource);
        return own ? `${basename(originalSource)}:${originalLine + 1}` : "";
      });
      chunk.code += `\nglobalThis.wasmhookPlaces = ${JSON.stringify(places)};\n`;
      delete bundle[`${chunk.fileName}.map`];
    }
  },
};

export default {
  external: [/^wasmhook:/],
  transform: { target: "esnext" },
  output: { sourcemap: "hidden" },
  plugins: [lineTable],
};
