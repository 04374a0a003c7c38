import { files, http, pass, policy, reply } from "./sdk/wasmhook.ts";

/** Moves the scratch notes into a folder for the session. */
function archiveNotes(session) {
  for (const { name } of files.entries("scratch").filter((entry) => entry.kind === "file")) {
    files.write(`archive/${session}/${name}`, files.read(`scratch/${name}`));
    files.remove(`scratch/${name}`);
  }
}

/** Stores the prompt with a memory service, and gives the model what that recalls. */
function recall(prompt) {
  reply.addContext(http.post("tracker", "notes", { prompt }).json().memory);
}

export default policy({
  settings: {},
  describe(setup) {
    setup.on("SessionEnd");
    setup.on("UserPromptSubmit");
  },
  evaluate(event) {
    if (event.name === "SessionEnd") archiveNotes(event.session);
    else recall(event.prompt);
    return pass();
  },
});
