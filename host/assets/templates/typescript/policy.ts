import { deny, pass, policy } from "./sdk/wasmhook.ts";

export default policy({
  // The defaults for the [settings] table of my-policy.toml.
  settings: { forbidden: "npm publish" },

  describe(setup) {
    setup.on("PreToolUse", "Bash");
  },

  evaluate(event, settings) {
    if (event.shellCommand?.includes(settings.forbidden)) {
      return deny(`Do not run \`${settings.forbidden}\`: CI publishes from a tag.`);
    }
    return pass();
  },
});
