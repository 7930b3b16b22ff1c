"""DNA and RNA, as the sets of words of k bases that they hold."""
