description: Reno, the papers' Standard TCP; every kernel has it
algorithm: reno
