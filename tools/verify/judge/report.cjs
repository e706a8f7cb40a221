// Loaded into each Node process of a check. It has Jest and Vitest also write their results beside this file.
const [, program = "", ...words] = process.argv;
const report = `${__dirname}/${process.pid}.json`;
const writesItsOwn = words.some((word) => /^--(json|output-?file)/i.test(word));
if (!writesItsOwn && /[\\/]jest(\.js)?$/.test(program)) {
  process.argv.splice(2, 0, "--json", `--outputFile=${report}`);
} else if (!writesItsOwn && /[\\/]vitest(\.mjs)?$/.test(program)) {
  const usual = words.some((word) => word.startsWith("--reporter")) ? [] : ["--reporter=default"];
  process.argv.splice(
    words.includes("--") ? process.argv.indexOf("--") : process.argv.length,
    0,
    ...usual,
    "--reporter=json",
    `--outputFile.json=${report}`,
  );
}
