"""Early warning: what is normal, and the alarms that later rows raise."""
