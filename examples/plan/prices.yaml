# A machine's hourly price, by group or by instance type.
m5.xlarge: 0.192
m5.4xlarge: 0.768
