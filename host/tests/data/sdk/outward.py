from wasmhook import audit, env, files, git, http, passed, run, shell, state


def evaluate(event):
    files.write("out/a", "xü")
    files.append("out/a", b"!")
    entry = files.stat("out/a")
    names = [entry.name for entry in files.entries("out")]
    of_files = [names, entry.kind, entry.size, files.read_range("out/a", 1, 9).decode()]
    files.remove("out/a")
    of_files.append(files.exists("out/a"))
    of_git = [git.status().changed, git.commits()[0].subject, "+héllo!" in git.diff()]
    commits = shell.find(event.shell_command, "git commit").commands
    of_shell = [len(shell.parse(event.shell_command).commands), len(commits)]
    of_shell += [commits[0].env["A"].text, commits[0].args[-1].known]
    output = run.command("job", paths=["é.txt"], stdin="é:").output
    of_http = [http.get("tracker", f"issues/{http.encode('a é')}").status]
    of_http.append(http.post("tracker", "notes", {"text": "é"}).json()["memory"])
    keys = list(state.entries("project", "k").items())
    state.clear("project", "k")
    of_state = [keys, len(state.entries("project"))]
    seen = [of_files, of_git, of_shell, output, of_http, env.get("HOME"), *of_state]
    audit.emit("shown", [*seen, event.raw_field("/session_id")])
    return passed()
