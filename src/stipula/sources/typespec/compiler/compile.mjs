// Compiles a copy of a TypeSpec project, and saves what came of it as one JSON file.
// The request arrives on standard input. Emitters write to memory, never to the disk.
import { existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";

const OPENAPI = "@typespec/openapi3";
const JSON_SCHEMA = "@typespec/json-schema";

const request = JSON.parse(readFileSync(0, "utf8"));
// A junction needs no privilege on Windows, and is an ordinary link elsewhere.
for (const [link, target] of Object.entries(request.links)) symlinkSync(target, link, "junction");

function importPackage(folder) {
  const manifest = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  return import(pathToFileURL(join(folder, manifest.main)));
}

const tsp = await importPackage(request.compiler);

const outputs = [];
const host = {
  ...tsp.NodeHost,
  mkdirp: async () => undefined,
  writeFile: async (path, text) => void outputs.push({ path, text }),
};

// The search for tspconfig.yaml must not climb out of the copy into a shared temporary folder.
async function statInsideCopy(path) {
  if (path.startsWith(request.scratch)) return host.stat(path);
  throw Object.assign(new Error(path), { code: "ENOENT" });
}

function spot(target) {
  const found = tsp.getSourceLocation(target, { locateId: true });
  if (!found?.file || found.isSynthetic) return null;
  const { line, character } = found.file.getLineAndCharacterOfPosition(found.pos);
  return { file: found.file.path, line: line + 1, column: character + 1 };
}

function errors(diagnostics) {
  return diagnostics
    .filter(({ severity }) => severity === "error")
    .map(({ code, message, target }) => ({ code, message, spot: spot(target) }));
}

// The project's own options decide what schemas say; ours only decide how they are saved.
function emitterOptions(own = {}) {
  const latest = [...(own[OPENAPI]?.["openapi-versions"] ?? []), "3.1.0"].sort().at(-1);
  const { bundleId, ...separateFiles } = own[JSON_SCHEMA] ?? {};
  const saveIn = (folder) => ({
    "file-type": "json",
    "emitter-output-dir": tsp.resolvePath(request.scratch, folder),
  });
  return {
    ...own,
    [OPENAPI]: {
      ...own[OPENAPI],
      ...saveIn("openapi"),
      "openapi-versions": [latest],
      "output-file": "{service-name-if-multiple}.{version}.json",
    },
    [JSON_SCHEMA]: { ...separateFiles, ...saveIn("json-schema") },
  };
}

// Without a choice in tspconfig.yaml, the libraries that the sources use show what is meant.
async function chooseEmitters(options) {
  const configured = [OPENAPI, JSON_SCHEMA].filter((name) => options.emit?.includes(name));
  if (configured.length > 0) return configured;
  const program = await tsp.compile(host, request.entry, { ...options, emit: [] });
  const libraries = program.getGlobalNamespaceType().namespaces.get("TypeSpec").namespaces;
  if (!libraries.has("JsonSchema")) return [OPENAPI];
  return tsp.listServices(program).length > 0 ? [OPENAPI, JSON_SCHEMA] : [JSON_SCHEMA];
}

function* namespaces(parent) {
  yield parent;
  for (const child of parent.namespaces.values()) {
    if (child.name !== "TypeSpec") yield* namespaces(child);
  }
}

function outline(program) {
  const declarations = [];
  const decorators = {};
  for (const namespace of namespaces(program.getGlobalNamespaceType())) {
    for (const { decorator, node } of namespace.decorators) {
      if (node) decorators[decorator.name] = spot(node);
    }
    for (const group of ["models", "scalars", "enums", "unions"]) {
      for (const type of namespace[group].values()) {
        declarations.push({
          name: tsp.getFriendlyName(program, type) ?? tsp.getTypeName(type),
          spot: spot(type),
          properties: [...(type.properties?.values() ?? [])].map((property) => [
            tsp.resolveEncodedName(program, property, "application/json"),
            spot(property),
          ]),
        });
      }
    }
  }
  return { declarations, decorators };
}

// The route of each operation, which is what the emitted document calls it.
async function operations(program) {
  const libraries = program.getGlobalNamespaceType().namespaces.get("TypeSpec").namespaces;
  const folder = join(dirname(request.compiler), "http");
  if (!libraries.has("Http") || !existsSync(folder)) return [];
  const [services] = (await importPackage(folder)).getAllHttpServices(program);
  return services
    .flatMap((service) => service.operations)
    .map(({ path, verb, operation }) => ({ path, verb, spot: spot(operation) }));
}

async function compile() {
  const confined = { ...host, stat: statInsideCopy };
  const [options, problems] = await tsp.resolveCompilerOptions(confined, {
    entrypoint: request.entry,
    cwd: dirname(request.entry),
    env: process.env,
  });
  if (errors(problems).length > 0) return { errors: errors(problems) };
  const program = await tsp.compile(host, request.entry, {
    ...options,
    emit: await chooseEmitters(options),
    options: emitterOptions(options.options),
  });
  if (program.hasError()) return { errors: errors(program.diagnostics) };
  const read = [...program.sourceFiles.keys(), ...program.jsSourceFiles.keys()];
  return { errors: [], outputs, read, operations: await operations(program), ...outline(program) };
}

writeFileSync(request.reply, JSON.stringify(await compile()));
