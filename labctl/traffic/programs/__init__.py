"""Tools that are made from the files of programs/. supervisor/ runs them on the hosts."""
