"""One module for each command, with a function of its name. Heavy libraries are imported only when it runs."""
