# A task's findings, in each style.


cdef class Report:
    cdef percep_report *report

    def __dealloc__(self):
        percep_report_free(self.report)

    cdef bytes write(self, percep_style style):
        cdef percep_bytes text
        cdef percep_error error
        check(percep_report_write(self.report, style, &text, &error), &error)
        return take_bytes(&text)

    def findings(self):
        return json.loads(self.write(PERCEP_JSON))

    def text(self):
        return self.write(PERCEP_TEXT).decode()

    def page(self):
        return self.write(PERCEP_HTML).decode()

    def csv(self):
        return self.write(PERCEP_CSV).decode()
