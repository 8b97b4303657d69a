"""Li and Luo (2012): quantizing features as approximate nearest neighbours."""
