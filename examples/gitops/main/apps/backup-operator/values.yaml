keepDays: 7
