// Runs CommonJS test files in one process, and records what each `receiver.name(...)` ran.
//
//   node call_recorder.mjs TEST...
//
// It writes `calls.json` into the current folder, as `recordings.py` describes, and needs `acorn` installed there.
// Each site reports that it is about to call, and each method reports its caller's position on the stack.

import { writeFileSync } from "node:fs";
import Module, { createRequire } from "node:module";
import { relative, resolve } from "node:path";

const require = createRequire(resolve("package.json"));
const { parse, tokTypes } = require("acorn");

const sites = [];
const methods = [];
const siteAt = new Map();
const related = new Map();

globalThis.recordSite = (number) => {
  sites[number].started++;
  return [];
};

globalThis.recordMethod = (number, receiver) => {
  const { name, place } = methods[number];
  const caller = callerOfMethod();
  const site = siteAt.get(`${caller?.getFileName()} ${caller?.getPosition()}`);
  if (!site) return;
  site.arrived++;
  site.ran.add(site.name === name ? place : "?");
  const family = [place, ...definitionsOf(receiver, name)];
  related.set(family.join(), family);
};

function callerOfMethod() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Object.assign(Error, { prepareStackTrace: (_, frames) => frames, stackTraceLimit: 2 });
  const holder = {};
  Error.captureStackTrace(holder, globalThis.recordMethod);
  const caller = holder.stack[1];
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return caller;
}

function* definitionsOf(receiver, name) {
  for (let owner = Object(receiver); owner; owner = Object.getPrototypeOf(owner)) {
    const member = Object.getOwnPropertyDescriptor(owner, name)?.value;
    const probe = typeof member === "function" && /recordMethod\((\d+)/.exec(member);
    if (probe && methods[probe[1]].name === name) yield methods[probe[1]].place;
  }
}

function* walk(node) {
  yield node;
  for (const child of Object.values(node).flat()) {
    if (typeof child?.type === "string") yield* walk(child);
  }
}

// Returns the name and the function of a method of a class, an object literal or a prototype.
function asMethod(node) {
  if (node.type === "MethodDefinition" && node.kind === "method" && !node.computed) return [node.key, node.value];
  if (node.type === "Property" && node.kind === "init" && !node.computed) return [node.key, node.value];
  if (node.type === "AssignmentExpression" && node.left.object?.property?.name === "prototype" && !node.left.computed) {
    return [node.left.property, node.right];
  }
  return [];
}

function instrument(text, file) {
  const tokens = [];
  const tree = parse(text, { ecmaVersion: "latest", locations: true, allowReturnOutsideFunction: true, onToken: tokens });
  const openings = tokens.filter((token) => token.type === tokTypes.parenL);
  const describe = ({ start, end, loc }) => {
    const column = [...text.slice(start - loc.start.column, start)].length + 1;
    return { name: text.slice(start, end), place: `${relative(".", file)}:${loc.start.line}:${column}` };
  };

  // At each offset, some text to insert or a site to find again. V8 puts a call at its name or at its bracket.
  const edits = [];
  for (const node of walk(tree)) {
    const [key, value] = asMethod(node);
    if (key?.name && value.type === "FunctionExpression") {
      const number = methods.push(describe(key)) - 1;
      const directive = value.body.body.findLast((statement) => statement.directive);
      edits.push({ at: directive?.end ?? value.body.start + 1, insert: `;recordMethod(${number}, this);` });
    }
    if (node.type === "CallExpression" && node.callee.type === "MemberExpression" && !node.callee.computed) {
      const site = { ...describe(node.callee.property), started: 0, arrived: 0, ran: new Set() };
      const opening = openings.find((token) => token.start >= node.callee.end);
      edits.push({ at: opening.end, insert: `...recordSite(${sites.push(site) - 1}),` });
      edits.push({ at: node.callee.property.start, site }, { at: opening.start, site });
    }
  }

  let output = "";
  let done = 0;
  for (const { at, insert = "", site } of edits.sort((a, b) => a.at - b.at)) {
    output += text.slice(done, at) + insert;
    done = at;
    if (site) siteAt.set(`${file} ${output.length}`, site);
  }
  return output + text.slice(done);
}

const instrumented = new Map();
const compile = Module.prototype._compile;
Module.prototype._compile = function (text, file, ...rest) {
  if (!instrumented.has(file)) instrumented.set(file, file.includes("/node_modules/") ? text : instrument(text, file));
  return compile.call(this, instrumented.get(file), file, ...rest);
};

process.on("exit", () => {
  const calls = sites.flatMap(({ place, name, started, arrived, ran }) =>
    [...ran, ...(started > arrived ? ["no method of the package"] : [])].map((callee) => [place, name, callee]),
  );
  const names = Object.fromEntries(methods.map(({ place, name }) => [place, name]));
  writeFileSync("calls.json", JSON.stringify({ calls, methods: names, related: [...related.values()] }));
});

for (const test of process.argv.slice(2)) require(resolve(test));
