"""A Django project with one trivial view, tracked by whichever product the variable TRACKER names."""
