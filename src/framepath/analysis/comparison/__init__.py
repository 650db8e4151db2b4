"""Did it change, and where?"""
