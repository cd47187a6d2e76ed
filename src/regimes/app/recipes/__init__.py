"""A recipe says how a result is made. The page runs it, shows it as a command and as Python, and undoes to one."""
