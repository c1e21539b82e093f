"""One module for each command, with `add_arguments(parser)` and `run(args)`. Only the one called is imported."""

COMMANDS = {
    "demo": "launch the bundled experiment and serve it",
    "serve": "serve the launcher and the rating portal",
    "worker": "work on queued jobs",
    "run": "create or resume an experiment, and wait until it is generated and scored",
    "invite": "print personal links for raters",
    "export": "write an experiment's responses, ratings and report",
    "analyze": "analyse ratings from anywhere",
    "plan": "work out how many contexts and raters a study needs",
    "finetune": "train a model on grounded dialogue",
    "tune": "find a knob's best strength",
    "topical-chat": "turn the Topical-Chat download into context files",
    "account": "create a researcher's account, or print a sign-in link",
    "backup": "write the whole database to one file",
    "restore": "load a backup into an empty database",
}
