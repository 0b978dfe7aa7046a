version: 1
description: Offer invoices as PDF
before:
  src/main/java/billing/InvoiceController.java: |
    package billing;

    import org.springframework.http.HttpStatus;
    import org.springframework.security.core.annotation.AuthenticationPrincipal;
    import org.springframework.web.bind.annotation.*;
    import org.springframework.web.server.ResponseStatusException;

    @RestController
    @RequestMapping("/invoices")
    class InvoiceController {
        private final InvoiceRepository invoices;

        InvoiceController(InvoiceRepository invoices) {
            this.invoices = invoices;
        }

        @GetMapping("/{id}")
        InvoiceView show(@PathVariable long id, @AuthenticationPrincipal Account account) {
            return invoices.findByIdAndAccountId(id, account.id())
                .map(InvoiceView::of)
                .orElseThrow(() -> new ResponseStatusException(HttpStatus.NOT_FOUND));
        }
    }
  src/main/java/billing/InvoiceRepository.java: |
    package billing;

    import java.util.Optional;
    import org.springframework.data.repository.CrudRepository;

    interface InvoiceRepository extends CrudRepository<Invoice, Long> {
        Optional<Invoice> findByIdAndAccountId(long id, long accountId);
    }
  src/main/java/billing/InvoicePrinter.java: |
    package billing;

    interface InvoicePrinter {
        byte[] toPdf(Invoice invoice);
    }
after:
  src/main/java/billing/InvoiceController.java: |
    package billing;

    import org.springframework.http.HttpStatus;
    import org.springframework.http.MediaType;
    import org.springframework.security.core.annotation.AuthenticationPrincipal;
    import org.springframework.web.bind.annotation.*;
    import org.springframework.web.server.ResponseStatusException;

    @RestController
    @RequestMapping("/invoices")
    class InvoiceController {
        private final InvoiceRepository invoices;
        private final InvoicePrinter printer;

        InvoiceController(InvoiceRepository invoices, InvoicePrinter printer) {
            this.invoices = invoices;
            this.printer = printer;
        }

        @GetMapping("/{id}")
        InvoiceView show(@PathVariable long id, @AuthenticationPrincipal Account account) {
            return invoices.findByIdAndAccountId(id, account.id())
                .map(InvoiceView::of)
                .orElseThrow(() -> new ResponseStatusException(HttpStatus.NOT_FOUND));
        }

        @GetMapping(value = "/{id}/pdf", produces = MediaType.APPLICATION_PDF_VALUE)
        byte[] download(@PathVariable long id) {
            return invoices.findById(id)
                .map(printer::toPdf)
                .orElseThrow(() -> new ResponseStatusException(HttpStatus.NOT_FOUND));
        }
    }
expected:
  - file: src/main/java/billing/InvoiceController.java
    quote: |
      byte[] download(@PathVariable long id) {
          return invoices.findById(id)
    issue: The download does not check that the invoice is the caller's, so any account can fetch any invoice by its id.
