"""What users write: units, experiments, inventories, tuning profiles and kernel recipes."""
