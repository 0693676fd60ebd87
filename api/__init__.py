"""What `import affectbench` offers."""
