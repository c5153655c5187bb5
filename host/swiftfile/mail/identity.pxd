cpdef compute_message_key(str identifier, str sender, date, str subject)
cpdef str extract_address(str header)
cpdef str strip_angle_brackets(str header)
