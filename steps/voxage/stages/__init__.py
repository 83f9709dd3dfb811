"""What each step does with its files: find inputs, skip finished work, write outputs."""
